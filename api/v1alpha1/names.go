package v1alpha1

// Annotations that declare order on an Application.
const (
	AnnotationDependsOn  = "argocd.argoproj.io/depends-on"
	AnnotationSyncWave   = "argocd.argoproj.io/sync-wave"
	AnnotationBinaryTree = "argocd.argoproj.io/sync-wave-binary-tree-ordering"
	AnnotationWaveOrder  = "argocd.argoproj.io/sync-wave-order"
)

// Argo CD's own annotations.
const (
	AnnotationRefresh       = "argocd.argoproj.io/refresh"
	AnnotationHydrate       = "argocd.argoproj.io/hydrate"
	AnnotationSkipReconcile = "argocd.argoproj.io/skip-reconcile"
	AnnotationHook          = "argocd.argoproj.io/hook"
	AnnotationHelmHook      = "helm.sh/hook"
)

// Labels and annotations on the objects that syncdag makes.
const (
	// LabelManagedBy is ManagedBy on every Workflow, plan and step pod.
	LabelManagedBy = "app.kubernetes.io/managed-by"
	ManagedBy      = "syncdag"

	// A run is linked to its AppGraph by labels, as owner references cannot cross namespaces.
	LabelGraph    = "syncdag.io/graph"
	LabelGraphUID = "syncdag.io/graph-uid"
	LabelRun      = "syncdag.io/run"
	// LabelRelease is the number of the release that a run belongs to.
	LabelRelease = "syncdag.io/release"

	// LabelSteps says where the executor of a Workflow runs: controller, runner or local.
	LabelSteps = "syncdag.io/steps"

	// LabelInstanceID is Argo Workflows' own. An engine that has an instanceID sees only what has it there.
	LabelInstanceID = "workflows.argoproj.io/controller-instanceid"

	// AnnotationAddedWaits is on a run whose order could not be nested exactly, and says so.
	AnnotationAddedWaits = "syncdag.io/added-waits"
	// AnnotationParallelism limits an executor's steps, which spec.parallelism does not.
	AnnotationParallelism = "syncdag.io/parallelism"
	// AnnotationExecutor names the one runner pod or `syncdag run` that may carry out a Workflow's steps.
	AnnotationExecutor = "syncdag.io/executor"
	// AnnotationTouched changes whenever Argo or the controller should look at a Workflow or an Application at once. Its value means nothing.
	AnnotationTouched = "syncdag.io/touched"
	// AnnotationRecorded marks a Workflow from which its AppGraph's history needs nothing.
	AnnotationRecorded = "syncdag.io/recorded"
	// LabelHistory and LabelGraphNamespace name the AppGraph whose earlier history a ConfigMap holds a part of.
	LabelHistory        = "syncdag.io/history"
	LabelGraphNamespace = "syncdag.io/graph-namespace"
	// AnnotationRequest on an AppGraph holds a Request as JSON; on a Workflow, the ID of the one that started it.
	AnnotationRequest = "syncdag.io/request"
	// AnnotationSigned on an AppGraph holds a user's name, and on the next line the request of theirs that it vouches for.
	AnnotationSigned = "syncdag.io/signed"

	// Finalizer lets the controller end an AppGraph's runs and lift its hold.
	Finalizer = "syncdag.io/release-apps"
)

// SignaturePolicy is the admission policy that lets people sign only with their own names.
const SignaturePolicy = "syncdag-signatures"

// Where things are unless the user says otherwise.
const (
	DefaultArgoCDNamespace   = "argocd"
	DefaultWorkflowNamespace = "syncdag"
	DefaultServiceAccount    = "syncdag-step"
	RunnerServiceAccount     = "syncdag-runner"
	ControllerServiceAccount = "syncdag-controller"
)
