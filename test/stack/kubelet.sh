# The first process of the node's user, network, mount and PID namespaces. Its end ends every pod.
# It runs in the node's folder, with busybox's commands, and stays until its standard input closes.
set -eu

mount --make-rprivate /
mount -t proc proc /proc
for folder in /run /var/lib /var/log /opt; do
  mount -t tmpfs -o mode=755 tmpfs $folder
done
mount --make-rshared /var/lib

# The API server listens on the address of the Service "kubernetes", so no proxy is needed.
ip link set lo up
ip address add "$API_ADDRESS/32" dev lo
# A bridge takes its address from its ports unless it is given one, and pods then lose their connections.
ip link add pods type bridge
ip link set pods address 02:00:00:00:00:01

mkdir cni
cat >cni/pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "pods", "isDefaultGateway": true,
  "ipam": {"type": "host-local", "subnet": "$POD_ADDRESSES"}}]}
END

cat >containerd.toml <<END
version = 2
imports = []
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$SANDBOX_IMAGE"
  disable_cgroup = true
  disable_apparmor = true
  disable_hugetlb_controller = true
  restrict_oom_score_adj = true
  cni = {bin_dir = "$PWD/usr/lib/cni", conf_dir = "$PWD/cni"}
END
containerd --config containerd.toml >containerd.log 2>&1 &
ctr --connect-timeout 60s --namespace k8s.io images import images.tar
ctr --namespace k8s.io images import image.tar

cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
featureGates: {KubeletInUserNamespace: true}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 1Mi}
resolvConf: ""
maxPods: 250
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
END
touch ready
(
  until [ -e kubeconfig ]; do sleep 0.1; done
  exec kubelet --config kubelet.yaml --kubeconfig kubeconfig --hostname-override node --node-ip "$API_ADDRESS" >kubelet.log 2>&1
) &
read -r _
