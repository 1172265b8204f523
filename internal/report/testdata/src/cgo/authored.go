package cgo

// static void nothing(void) {}
import "C"

func bug() {
	C.nothing()
	bug() // want "bug"
	bug() //lifecyclelint:ignore toy directives survive the translation
}
