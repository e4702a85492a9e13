package node

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
)

// health answers 200 once a pod could start on the node, find a Service by name and reach it.
func health(api kubernetes.Interface) http.Handler {
	started := time.Now().Truncate(time.Second)
	checks := map[string]func(context.Context) error{
		"kubelet": func(ctx context.Context) error { return registered(ctx, api, started) },
		"coredns": func(ctx context.Context) error {
			_, err := clusterDNS.LookupHost(ctx, qualified("kubernetes.default.svc"))
			return err
		},
		"kube-proxy": func(ctx context.Context) error {
			conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", net.JoinHostPort(APIServiceAddress, "443"))
			if err != nil {
				return err
			}
			return conn.Close()
		},
	}
	handler := &healthz.Handler{Checks: map[string]healthz.Checker{}}
	for name, check := range checks {
		handler.Checks[name] = func(r *http.Request) error { return check(r.Context()) }
	}
	return http.StripPrefix(ReadyPath, handler)
}

// registered returns nil if a kubelet has said since started that the node is ready.
func registered(ctx context.Context, api kubernetes.Interface, started time.Time) error {
	node, err := api.CoreV1().Nodes().Get(ctx, Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue && !c.LastHeartbeatTime.Time.Before(started) {
			return nil
		}
	}
	return fmt.Errorf("%s has not reported that it is ready", Name)
}

// markPodsNotReady takes back what an earlier run said about the node's pods, whose containers have ended with it.
// On a cluster the node lifecycle controller does that, but here it was down too.
func markPodsNotReady(ctx context.Context, api kubernetes.Interface) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		pods, err := api.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + Name})
		if err != nil {
			return err
		}
		for _, pod := range pods.Items {
			for i, c := range pod.Status.Conditions {
				if c.Type != corev1.PodReady || c.Status != corev1.ConditionTrue {
					continue
				}
				pod.Status.Conditions[i] = corev1.PodCondition{Type: c.Type, Status: corev1.ConditionFalse, Reason: "NodeRestarted", LastTransitionTime: metav1.Now()}
				if _, err := api.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, &pod, metav1.UpdateOptions{}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
