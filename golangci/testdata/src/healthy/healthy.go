package healthy // want `package healthy: panics: panic: boom \(the` `package healthy: fails: no luck \(the`

func F() {} // want `^found by sound \[healthy.go:1: a step; fix: edit\]$`
