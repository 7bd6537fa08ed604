package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi/kube"
)

const exitKilled = 137

func (n *Node) seePod(object client.Object, deleted bool) {
	pod, _ := object.(*corev1.Pod)
	if stop, running := n.pods.Load(pod.UID); running && (deleted || pod.DeletionTimestamp != nil) {
		stop.(context.CancelFunc)()
	}
	if _, known := n.seen.LoadOrStore(pod.UID, true); known || deleted {
		return
	}
	ctx, stop := context.WithCancel(n.stack.lifetime)
	n.pods.Store(pod.UID, stop)
	n.running.Go(func() {
		defer n.pods.Delete(pod.UID)
		defer stop()
		n.runPod(ctx, pod)
	})
}

// KillPods kills the process of every running pod, and returns how many there were.
func (n *Node) KillPods() (killed int) {
	n.pods.Range(func(_, stop any) bool {
		stop.(context.CancelFunc)()
		killed++
		return true
	})
	return killed
}

func (n *Node) runPod(ctx context.Context, pod *corev1.Pod) {
	started := metav1.Now()
	n.setStatus(pod, func() bool { pod.Status.Phase = corev1.PodRunning; return true })
	var token string
	code, message := 1, ""
	err := Poll(time.Minute, func() (err error) {
		if n.stack.lifetime.Err() == nil {
			token, err = n.stack.accountToken(pod.Namespace, pod.Spec.ServiceAccountName)
		}
		return err
	})
	if err == nil {
		code, message, err = n.runMain(ctx, pod, token)
	}
	executor := 0
	if err = cmp.Or(err, n.reportResult(pod, token)); err != nil {
		executor, message = 1, strings.TrimSpace(message+" "+err.Error())
	}
	n.setStatus(pod, func() bool {
		if pod.Status.Phase, pod.Status.ContainerStatuses = corev1.PodSucceeded, nil; code+executor != 0 {
			pod.Status.Phase = corev1.PodFailed
		}
		for name, exit := range map[string]int{"main": code, "wait": executor} {
			ended := &corev1.ContainerStateTerminated{ExitCode: int32(exit), Reason: "Completed", Message: message, StartedAt: started, FinishedAt: metav1.Now()}
			if exit != 0 {
				ended.Reason = "Error"
			}
			pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{Name: name, State: corev1.ContainerState{Terminated: ended}})
		}
		return true
	})
}

// runMain runs what follows Argo's executor on the main container's command line, as the pod's service account.
func (n *Node) runMain(ctx context.Context, pod *corev1.Pod, token string) (code int, message string, err error) {
	main := pod.Spec.Containers[slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == "main" })]
	argv := slices.Concat(main.Command[slices.Index(main.Command, "--")+1:], main.Args)
	if argv[0] == "/syncdag" {
		argv[0] = n.stack.Bin("syncdag")
		if main.Image == Released+":dev" {
			argv[0] = n.stack.Bin(Released)
		}
	}
	base := filepath.Join(n.stack.Dir, "tmp", string(pod.UID))
	for i := range argv {
		argv[i] = strings.ReplaceAll(argv[i], main.TerminationMessagePath, base+".message")
	}
	for _, mount := range main.VolumeMounts {
		volume := pod.Spec.Volumes[slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if volume.Secret == nil {
			continue
		}
		dir := base + "." + volume.Name
		if err := n.writeSecret(ctx, pod.Namespace, volume.Secret, dir); err != nil {
			return 1, "", err
		}
		for i := range argv {
			argv[i] = strings.ReplaceAll(argv[i], "="+mount.MountPath, "="+dir)
		}
	}
	kubeconfig, err := n.stack.writeKubeconfig("pod-"+string(pod.UID), pod.Namespace, token)
	if err != nil {
		return 1, "", err
	}
	defer func() { _ = os.Remove(kubeconfig) }()
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Env, command.SysProcAttr = append(n.stack.Env(), "KUBECONFIG="+kubeconfig), ownGroup()
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	for _, variable := range main.Env {
		if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
			secret := &corev1.Secret{}
			if err := n.stack.Client.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: from.SecretKeyRef.Name}, secret); err != nil {
				return 1, "", err
			}
			variable.Value = string(secret.Data[from.SecretKeyRef.Key])
		}
		command.Env = append(command.Env, variable.Name+"="+variable.Value)
	}
	log, err := command.CombinedOutput()
	written, _ := os.ReadFile(base + ".message") // most commands write none
	if message = string(written); message == "" && main.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
		message = string(log[max(0, len(log)-2048):])
	}
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) {
		code, err = exit.ExitCode(), nil
	}
	if ctx.Err() != nil {
		code, err = exitKilled, nil
	}
	return code, message, errors.Join(err, os.WriteFile(filepath.Join(n.stack.Dir, "pod-"+pod.Name+".log"), log, 0o600))
}

// writeSecret stands in for a mount, with a file for each key.
func (n *Node) writeSecret(ctx context.Context, namespace string, source *corev1.SecretVolumeSource, dir string) error {
	secret := &corev1.Secret{}
	err := n.stack.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: source.SecretName}, secret)
	if ptr.Deref(source.Optional, false) {
		err = client.IgnoreNotFound(err)
	}
	err = errors.Join(err, os.MkdirAll(dir, 0o700))
	for key, value := range secret.Data {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, key), value, 0o600))
	}
	return err
}

// reportResult does the executor's one write, with the pod's own rights.
func (n *Node) reportResult(pod *corev1.Pod, token string) error {
	config := rest.CopyConfig(n.stack.Config)
	config.BearerToken = token
	own, err := client.New(kube.Unthrottled(config), client.Options{Scheme: n.stack.Client.Scheme(), Mapper: n.stack.Client.RESTMapper()})
	if err != nil {
		return err
	}
	const prefix = "workflows.argoproj.io/"
	return Poll(30*time.Second, func() error {
		result := &wfv1.WorkflowTaskResult{ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: pod.Annotations[prefix+"node-id"], OwnerReferences: pod.OwnerReferences,
			Labels: map[string]string{prefix + "workflow": pod.Labels[prefix+"workflow"], prefix + "report-outputs-completed": "true"},
		}}
		if instance, set := pod.Labels[prefix+"controller-instanceid"]; set {
			result.Labels[prefix+"controller-instanceid"] = instance
		}
		if err := client.IgnoreAlreadyExists(own.Create(n.stack.lifetime, result)); err != nil && n.stack.lifetime.Err() == nil {
			return fmt.Errorf("reporting the result: %w", err)
		}
		return nil
	})
}
