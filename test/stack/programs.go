package stack

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

// Root returns the checkout's root.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// cached runs build, at most once on this machine and one at a time, to make a path in the cache.
func cached(name string, build func(path string) error) (string, error) {
	home, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(home, "syncdag", name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return "", err
	}
	lock, err := os.Create(filepath.Join(filepath.Dir(path), "lock"))
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	if _, err := os.Stat(path + ".done"); err == nil {
		return path, nil
	}
	fmt.Fprintf(os.Stderr, "Preparing %s, once; this can take minutes.\n", path)
	if err := build(path); err != nil {
		return "", err
	}
	return path, os.WriteFile(path+".done", nil, 0o600)
}

func output(dir, name string, args ...string) (string, error) {
	command := exec.Command(name, args...)
	var stderr bytes.Buffer
	command.Dir, command.Stderr = dir, &stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", name, strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// Program builds a package of one of the modules in test/programs.
func Program(module, pkg string) (string, error) {
	dir := filepath.Join(Root(), "test", "programs", module)
	hash := sha256.New()
	sources, _ := filepath.Glob(filepath.Join(dir, pkg, "*.go")) // none, unless the package is our own
	for _, file := range append(sources, filepath.Join(dir, "go.mod")) {
		content, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		hash.Write(content)
	}
	return cached(fmt.Sprintf("%s-%s-%x", module, filepath.Base(pkg), hash.Sum(nil)[:4]), func(path string) error {
		_, err := output(dir, "go", "build", "-ldflags=-s -w", "-o", path, pkg)
		return err
	})
}

// extensionsFolder is in the working folder of the stack's programs.
const extensionsFolder = "./ui-extensions/"

// copyArgoCD rewrites what Argo CD has no flag for, with texts of the same length: the address of
// its application controller's metrics, and the folder of its server's extensions.
func copyArgoCD(from, to string) error {
	binary, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if runtime.GOOS == "linux" && hasIPv6() {
		binary = bytes.ReplaceAll(binary, []byte("0.0.0.0:%d"), []byte("[::1]:%05d"))
	} else {
		fmt.Fprintln(os.Stderr, "warning: without Linux and IPv6, Argo CD's metrics port listens on all addresses")
	}
	if runtime.GOOS == "linux" {
		binary = bytes.ReplaceAll(binary, []byte("/tmp/extensions/"), []byte(extensionsFolder))
	}
	return os.WriteFile(to, binary, 0o700)
}

func hasIPv6() bool {
	listener, err := net.Listen("tcp", "[::1]:0")
	return err == nil && listener.Close() == nil
}

func moduleDir(module, dependency string) (string, error) {
	dir := filepath.Join(Root(), "test", "programs", module)
	if _, err := output(dir, "go", "mod", "download", dependency); err != nil {
		return "", err
	}
	return output(dir, "go", "list", "-m", "-f", "{{.Dir}}", dependency)
}

const kubernetesVersion = "1.34.3"

// condaPackages names the conda-forge package of each tool.
var condaPackages = map[string]string{
	"etcd": "etcd", "redis-server": "redis-server", "helm": "kubernetes-helm", "kustomize": "kustomize", "kubectl": "kubernetes-client=" + kubernetesVersion,
	"kube-apiserver": kubernetesServer, "kube-controller-manager": kubernetesServer, "kube-scheduler": kubernetesServer,
}

const kubernetesServer = "kubernetes-server=" + kubernetesVersion

func installFromConda(prefix string, packages ...string) error {
	_, err := output("", "micromamba", append([]string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}, packages...)...)
	return err
}

// Prometheus returns the path of that program. Few tests need it, so it is not among the stack's tools.
func Prometheus() (string, error) {
	if path, err := exec.LookPath("prometheus"); err == nil {
		return path, nil
	}
	prefix, err := cached("prometheus-2.34.0", func(path string) error { return installFromConda(path, "prometheus=2.34.0") })
	return filepath.Join(prefix, "bin", "prometheus"), err
}

// findTools looks in KUBEBUILDER_ASSETS and PATH, and gets what is missing from conda-forge.
func findTools() (map[string]string, error) {
	found := map[string]string{}
	var missing, packages []string
	for tool, pkg := range condaPackages {
		path, err := exec.LookPath(filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), tool))
		if err != nil {
			path, err = exec.LookPath(tool)
		}
		if found[tool] = path; err != nil {
			missing, packages = append(missing, tool), append(packages, pkg)
		}
	}
	if missing == nil {
		return found, nil
	}
	slices.Sort(missing)
	packages = slices.Compact(slices.Sorted(slices.Values(packages)))
	prefix, err := cached(fmt.Sprintf("conda-%.4x", sha256.Sum256([]byte(strings.Join(packages, " ")))), func(path string) error {
		if _, err := exec.LookPath("micromamba"); err != nil {
			return fmt.Errorf("the local stack needs %s; put them on PATH, or install micromamba, which then gets them from conda-forge", strings.Join(missing, ", "))
		}
		return installFromConda(path, packages...)
	})
	for _, tool := range missing {
		found[tool] = filepath.Join(prefix, "bin", tool)
	}
	return found, err
}
