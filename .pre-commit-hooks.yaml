- id: lifecyclelint
  name: lifecyclelint
  description: Find goroutines that can get stuck, panic or outlive their owner.
  language: golang
  entry: lifecyclelint
  files: (\.go|(^|/)go\.(mod|work))$
  # A change in one file can cause a finding in another, so whole packages are linted.
  pass_filenames: false
