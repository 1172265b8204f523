// Package knowledge holds what internal/known says of the Kubernetes libraries to those libraries.
// Each name must exist, and each behaviour is shown by running the function, against fakes where it needs a cluster.
package knowledge
