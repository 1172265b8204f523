package project

func Twice(work func()) {
	done := make(chan struct{})
	defer close(done)
	work()
	close(done)
}
