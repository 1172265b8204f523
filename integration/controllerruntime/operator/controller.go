package main

import (
	"context"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const keysAnnotation = "example.com/keys"

type keyCounter struct {
	client client.Client
	audit  *auditLog
}

// Reconcile brings one ConfigMap's annotation up to date.
func (k *keyCounter) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var configMap corev1.ConfigMap
	if err := k.client.Get(ctx, request.NamespacedName, &configMap); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	keys := strconv.Itoa(len(configMap.Data))
	if configMap.Annotations[keysAnnotation] == keys {
		return ctrl.Result{}, nil
	}
	k.audit.printf("annotating %s: %s keys", request, keys)
	patch := client.MergeFrom(configMap.DeepCopy())
	metav1.SetMetaDataAnnotation(&configMap.ObjectMeta, keysAnnotation, keys)
	return ctrl.Result{}, k.client.Patch(ctx, &configMap, patch)
}

// census records the number of ConfigMaps, now and every hour.
func (k *keyCounter) census(ctx context.Context) error {
	for {
		var list corev1.ConfigMapList
		if err := k.client.List(ctx, &list); err != nil {
			if ctx.Err() != nil {
				return nil // the cache reports a cancellation as a timeout
			}
			return err
		}
		k.audit.printf("census: %d in all", len(list.Items))
		select {
		case <-time.After(time.Hour):
		case <-ctx.Done():
			return nil
		}
	}
}
