// Leaky-operator is a small operator with lifecycle bugs for lifecyclelint to find.
// It runs for a second and seems to work. Do not copy from it.
package main

import (
	"context"
	"log"
	"time"

	"example.com/leaky-operator/operator"
)

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()

	manager := operator.NewManager()
	manager.Add(func(ctx context.Context) error { return operator.Reconcile(ctx, "orders-db") })
	manager.Add(func(ctx context.Context) error { return operator.Reconcile(ctx, "users-db") })
	if err := manager.Start(ctx); err != nil {
		log.Print(err)
	}
}
