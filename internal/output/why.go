package output

import (
	"fmt"
	"io"
	"strings"
)

// Why writes each verdict of the report, with its reason and its steps indented below.
func Why(w io.Writer, report Report) error {
	var text strings.Builder
	for _, v := range report.Verdicts {
		fmt.Fprintf(&text, "%s: %s: %s\n", v.Rule, v.Reason.Level, Printable(v.Message))
		if v.Reason.Name != "" {
			fmt.Fprintf(&text, "\treason: %s\n", v.Reason.Name)
		}
		for _, step := range v.Steps {
			fmt.Fprintf(&text, "\t%s: %s\n", Place(report.Dir, step.Start), Printable(step.Text))
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
