package model

import (
	"slices"

	"github.com/lifecyclelint/lifecyclelint/internal/known"
	"github.com/lifecyclelint/lifecyclelint/internal/model/trace"
)

// SharedLock returns a lock that a holds and that keeps b out, or nil.
func SharedLock(a, b *trace.Op) *trace.Op {
	return First(a.Held(), func(lock *trace.Op) bool {
		return slices.ContainsFunc(b.Held(), func(other *trace.Op) bool { return Contend(lock, other) })
	})
}

// Contend reports whether two Lock operations may have to wait for each other.
func Contend(a, b *trace.Op) bool {
	return (SameVariable(a.Object, b.Object) || a.Object.MayBe(b.Object)) && (!IsReadLock(a) || !IsReadLock(b))
}

// IsReadLock reports whether a Lock operation lets other readers in.
func IsReadLock(lock *trace.Op) bool { return lock.Summary().Effect == known.ReadLock }
