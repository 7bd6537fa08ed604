package sim

// revertTo takes an app and a commit, and gives the app its manifests of that time again.
func (w *world) revertTo(args []string) {
	name, earlier := args[0], w.git.at(min(number(args[1]), w.git.last()), args[0])
	w.push([]string{name}, func(next commit) { next.apps[name] = content{earlier.version, next.apps[name].spec, earlier.flaw} })
}
