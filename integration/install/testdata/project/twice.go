package project

//lifecyclelint:ignore
