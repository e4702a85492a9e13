package cause

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

// recentCrash is how long a crash explains that a container which runs again is not ready.
const recentCrash = 10 * time.Minute

// OfPod finds what is wrong with a pod from its status. It finds nothing in one that is merely starting or stopping.
// A message holds no counts, times or output of the container, so it stays the same while the fault does.
func OfPod(pod *corev1.Pod, now time.Time) Cause {
	if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded {
		return Cause{}
	}
	var causes []Cause
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable {
			causes = append(causes, ofUnscheduled(pod, c.Message))
		}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if !status.Ready {
			causes = append(causes, ofWaiting(pod, status), ofEnded(pod, status, now))
		}
	}
	return Deepest(causes...)
}

func ofUnscheduled(pod *corev1.Pod, message string) Cause {
	message, _, _ = strings.Cut(message, " preemption:")
	message = strings.TrimSuffix(message, " no new claims to deallocate,")
	switch {
	case containsAny(message, "unbound immediate PersistentVolumeClaims", "persistentvolumeclaim \""):
		return Cause{} // the claim tells whether that is a fault
	case containsAny(message, "didn't find available persistent volumes", "did not have enough free storage"):
		return New(appsv1.ReasonStorageUnavailable, "No node has storage for pod %s: %s. Order a smaller size or another class, or ask your provider.", pod.Name, Quote(message))
	}
	return New(appsv1.ReasonUnschedulable, "No node can take pod %s: %s. Order less CPU or memory, or ask your provider for room.", pod.Name, Quote(message))
}

func ofWaiting(pod *corev1.Pod, status corev1.ContainerStatus) Cause {
	waiting := status.State.Waiting
	if waiting == nil {
		return Cause{}
	}
	switch waiting.Reason {
	case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError", "RegistryUnavailable":
		return New(appsv1.ReasonImageUnavailable, "The image %s of pod %s cannot be pulled. Correct the image or version in the spec, or ask your provider.",
			Quote(containerOf(pod, status.Name).Image), pod.Name)
	case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
		return cannotStart(pod, waiting.Message)
	}
	return Cause{}
}

func ofEnded(pod *corev1.Pod, status corev1.ContainerStatus, now time.Time) Cause {
	ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	running := status.State.Running != nil
	switch {
	case ended == nil, running && now.Sub(ended.FinishedAt.Time) > recentCrash:
		return Cause{}
	case ended.Reason == "OOMKilled":
		limit := "its node's"
		if memory, set := containerOf(pod, status.Name).Resources.Limits[corev1.ResourceMemory]; set {
			limit = "its " + memory.String() + " of"
		}
		return New(appsv1.ReasonOutOfMemory, "Container %s of pod %s ran out of %s memory. Give it more in the spec.", status.Name, pod.Name, limit)
	case ended.Reason == "StartError":
		return cannotStart(pod, ended.Message)
	case ended.ExitCode == 0 && pod.Spec.RestartPolicy != corev1.RestartPolicyAlways:
		return Cause{}
	}
	backingOff := status.State.Waiting != nil && status.State.Waiting.Reason == "CrashLoopBackOff"
	// One restart, as after a reboot of the node, is no loop.
	if backingOff || status.RestartCount > 1 || pod.Status.Phase == corev1.PodFailed {
		return New(appsv1.ReasonCrashing, "Container %s of pod %s keeps stopping, with exit status %d. Read its log with \"chandler logs\", and check the last change of the spec.",
			status.Name, pod.Name, ended.ExitCode)
	}
	return Cause{}
}

// OfPodEvent explains a warning about a pod that has a node and has not started.
func OfPodEvent(pod *corev1.Pod, event corev1.Event) Cause {
	switch event.Reason {
	case "FailedAttachVolume":
		return New(appsv1.ReasonStorageUnavailable, "A volume cannot be attached for pod %s: %s. Ask your provider.", pod.Name, Quote(event.Message))
	case "FailedMount", "FailedCreatePodSandBox":
		return cannotStart(pod, event.Message)
	}
	return Cause{}
}

func cannotStart(pod *corev1.Pod, message string) Cause {
	return New(appsv1.ReasonCannotStart, "Pod %s cannot start: %s. Correct what that names in the spec, or ask your provider.", pod.Name, Quote(message))
}

func containerOf(pod *corev1.Pod, name string) corev1.Container {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if container.Name == name {
			return container
		}
	}
	return corev1.Container{}
}
