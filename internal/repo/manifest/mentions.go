package manifest

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// Most sources are ordinary workloads. Looking at their text first saves rendering them.

var (
	appKind      = regexp.MustCompile(`kind["']?\s*:\s*["']?Application(Set)?\b`)
	appGraphKind = regexp.MustCompile(`kind["']?\s*:\s*["']?AppGraph\b`)
	// syncHook matches the hooks that run with each sync.
	syncHook = regexp.MustCompile(`(?m)^[^#\n]*(argoproj\.io/hook["']?\s*:\s*["']?(Pre|Post)?Sync\b|helm\.sh/hook["']?\s*:.*(pre|post)-(install|upgrade))`)
	// A template can take its kind from a value, but hardly its API group too.
	templatedKind = regexp.MustCompile(`(?m)^\s*kind:\s*["']?\{\{`)
	templateCall  = regexp.MustCompile(`\b(include|template|tpl)\s`)
	appValues     = regexp.MustCompile(`(?m)^\s*(applications|applicationsets|additionalApplications):(?s:.*)\b(destination|generators|source|sources):`)
)

// mentionsApps reports text from which an Application might come.
func mentionsApps(text []byte) bool {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	return has("Application") && appKind.Match(text) || has("argoproj.io/v1alpha1") && templatedKind.Match(text) || has("pplication") && appValues.Match(text)
}

// bearsOnOrder also reports what is read beside Applications, and a misspelt one.
func bearsOnOrder(text []byte) bool {
	return slices.ContainsFunc([]string{"argoproj.io/v1", "syncdag.io/v1", "argocd-cm", "secret-type", "argoproj.io/depends-on", "argoproj.io/sync-wave-", "syncWindows"},
		func(word string) bool { return bytes.Contains(text, []byte(word)) }) || mentionsApps(text) || appGraphKind.Match(text)
}

type mention struct{ apps, order, hook, capabilities, calls, commit bool }

func (r *reader) mentionIn(file string) mention {
	if known, found := r.memo.mentions.Load(file); found {
		return known.(mention)
	}
	// A packed chart could hold anything.
	found := mention{apps: true, order: true, capabilities: true}
	if !strings.HasSuffix(file, ".tgz") {
		content, _ := r.checkouts.read(file) // rendering reports a file that it needs and cannot read
		text, _ := readText(bytes.NewReader(content))
		found = mention{
			apps: mentionsApps(text), order: bearsOnOrder(text), hook: bytes.Contains(text, []byte("/hook")) && syncHook.Match(text),
			capabilities: bytes.Contains(text, []byte(".Capabilities")), calls: isTemplate(file) && templateCall.Match(text),
			commit: bytes.Contains(text, []byte(commitVariable)),
		}
	}
	r.memo.mentions.Store(file, found)
	return found
}

func (r *reader) callsTemplates(file string) bool { return r.mentionIn(file).calls }

func (r *reader) mayHoldApps(made recipe) bool {
	return mentionsApps(made.inline) || slices.ContainsFunc(made.files, func(file string) bool { return r.mentionIn(file).apps })
}

func (r *reader) mayBearOnOrder(made recipe) bool {
	return made.key == "" && slices.ContainsFunc(made.files, func(file string) bool { return r.mentionIn(file).order }) || r.mayHoldApps(made) ||
		slices.ContainsFunc(made.files, r.configuresArgoCD)
}

// configuresArgoCD reports a file that holds a project, an AppGraph, a cluster or the settings, or one of our annotations.
func (r *reader) configuresArgoCD(file string) bool {
	if !r.mentionIn(file).order {
		return false
	}
	content, _ := r.checkouts.read(file) // it has just been read
	return argoSetting.Match(content)
}

var argoSetting = regexp.MustCompile(`kind: *App(Project|Graph)|name: *argocd-cm|secret-type["']?: *["']?cluster|argoproj\.io/depends-on`)
