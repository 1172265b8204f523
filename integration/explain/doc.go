// Package explain tests "lifecyclelint explain" on dumps that take other
// modules or a rebuilt standard library to make. The buggy programs are the
// modules in testdata.
package explain
