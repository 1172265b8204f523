// Package stopped is package leaky with each missing stop put in.
package stopped

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
)

// Announce records an event about a ConfigMap.
func Announce(configMap *corev1.ConfigMap) {
	broadcaster := record.NewBroadcaster()
	defer broadcaster.Shutdown()
	recorder := broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "example"})
	recorder.Event(configMap, corev1.EventTypeNormal, "Seen", "the ConfigMap was seen")
}

// Distinct counts the different keys.
func Distinct(keys []string) int {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
	defer queue.ShutDown()
	for _, key := range keys {
		queue.Add(key)
	}
	return queue.Len()
}

// AwaitChange waits for the first event about any ConfigMap.
func AwaitChange(configMaps typedcorev1.ConfigMapInterface) error {
	watcher, err := configMaps.Watch(context.Background(), metav1.ListOptions{})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	if _, ok := <-watcher.ResultChan(); !ok {
		return errors.New("the watch ended")
	}
	return nil
}
