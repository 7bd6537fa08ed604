package manifest

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	ordering "github.com/syncdag/syncdag/internal/order"
)

// unit is something among the named paths that could be applied by itself: a file, a kustomization or a chart.
type unit struct {
	// from is the file, or the folder of the others.
	from origin
	// key is the file that a source reads when it takes the unit in.
	key string
	// shadowed means that it lies below a kustomization, which does not list it.
	shadowed bool
	// atRoot means that it was found by looking through a whole checkout.
	atRoot bool
	// rendered is false for a plain file.
	rendered bool
	// hasGivenValues marks a chart that is rendered with -f or --set.
	hasGivenValues bool
	// uses are the files that it takes in.
	uses []string
	// load reads it. That is put off, as a root may turn out to read it in a way of its own.
	load    func() *content
	content *content
}

func (u *unit) folder() string {
	if u.rendered {
		return u.from.path
	}
	return filepath.Dir(u.from.path)
}

type scanner struct {
	*reader
	// given takes the faults of the paths themselves.
	given *content
	units []*unit
	seen  map[string]bool
	// valuesTaken means that a named path was a chart, which -f and --set are for.
	valuesTaken bool
}

// scan returns the units among the paths, but for those that another one takes in.
func (r *reader) scan(paths []string, given *content) []*unit {
	s := &scanner{reader: r, given: given, seen: map[string]bool{}}
	for _, name := range paths {
		given.guard(ordering.Place{File: name}, func() { s.scanPath(name) })
	}
	if !s.valuesTaken && len(r.options.ValueFiles)+len(r.options.Set) > 0 {
		given.fault(ordering.FaultBadConfig, ordering.Place{}, "-f and --set are for a chart, and no path is one", "Name the folder that holds Chart.yaml.")
	}
	used := map[string]bool{}
	for _, u := range s.units {
		for _, file := range u.uses {
			// What only a shadowed unit uses is still the user's to name.
			used[file] = used[file] || file != u.key && (!u.shadowed || s.shadows(file))
		}
	}
	return slices.DeleteFunc(s.units, func(u *unit) bool { return used[u.key] })
}

func (s *scanner) shadows(file string) bool { return !s.seen[file] }

func (s *scanner) scanPath(name string) {
	if name == "-" {
		s.scanStdin()
		return
	}
	name = filepath.Clean(name)
	top, err := resolve(name)
	if err != nil {
		s.given.unreadable(name, err)
		return
	}
	switch base := filepath.Base(top); {
	case slices.Contains(kustomizationNames, base):
		s.add(s.kustomizationUnit(origin{filepath.Dir(name), filepath.Dir(top)}), false, false)
	case base == chartFile:
		s.scanPath(filepath.Dir(name))
	case !isFolder(top):
		s.add(s.fileUnit(origin{name, top}, true), false, false)
	default:
		s.scanFolder(origin{name, top})
	}
}

func (s *scanner) add(u *unit, shadowed, atRoot bool) {
	if u == nil || s.seen[u.key] {
		return
	}
	if u.shadowed, u.atRoot = shadowed, atRoot; !shadowed {
		s.seen[u.key] = true
	}
	s.units = append(s.units, u)
}

func (s *scanner) scanFolder(top origin) {
	atRoot := s.checkouts.isRoot(top.path)
	// shadow is the kustomization's folder that the walk is in, if any.
	shadow := ""
	_ = filepath.WalkDir(top.path, func(path string, entry fs.DirEntry, err error) error { // reports its own errors
		relative, _ := filepath.Rel(top.path, path)
		from := origin{filepath.Join(top.name, relative), path}
		if shadow != "" && !within(shadow, path) {
			shadow = ""
		}
		add := func(find func() *unit) {
			s.given.guard(from.at(0), func() { s.add(find(), shadow != "", atRoot) })
		}
		skipped := path != top.path && (strings.HasPrefix(entry.Name(), ".") || s.excluded(from.name, relative))
		switch {
		case s.ctx.Err() != nil:
			return filepath.SkipAll
		case skipped && entry.IsDir():
			return filepath.SkipDir
		case skipped:
		case err != nil:
			s.given.unreadable(from.name, err)
		case entry.Type()&fs.ModeSymlink != 0 && s.leavesCheckouts(path):
			s.skipLink(from)
		case entry.IsDir() && kustomizationIn(path) != "" && !s.excluded(filepath.Join(relative, filepath.Base(kustomizationIn(path)))):
			add(func() *unit { return s.kustomizationUnit(from) })
			shadow = cmp.Or(shadow, path)
		case entry.IsDir() && exists(filepath.Join(path, chartFile)):
			s.valuesTaken = s.valuesTaken || path == top.path
			add(func() *unit { return s.chartUnit(from, path == top.path) })
		case entry.IsDir() && (entry.Name() == "templates" || entry.Name() == "charts") && exists(filepath.Join(path, "..", chartFile)) && path != top.path:
			return filepath.SkipDir
		case entry.Type()&fs.ModeSymlink != 0 && isFolder(path):
			if target, err := resolve(path); err == nil && shadow == "" && !s.seen[target] && !within(top.path, target) && !within(target, top.path) {
				s.seen[target] = true
				s.scanPath(from.name)
			}
		case !entry.IsDir() && (isManifestName(path) || isJsonnet(path)) && !slices.Contains(kustomizationNames, entry.Name()):
			add(func() *unit { return s.fileUnit(from, false) })
		}
		return nil
	})
}

func (s *scanner) leavesCheckouts(link string) bool {
	_, err := s.checkouts.confine(link)
	return errors.Is(err, errOutside)
}

func (s *scanner) skipLink(link origin) {
	if isManifestName(link.path) || isFolder(link.path) {
		s.given.faults = append(s.given.faults, ordering.Fault{Name: FaultNotFollowed, Warning: true, Place: link.at(0),
			Cause: "this link leads outside the checkout, so it is not read", Remedy: "Name what it leads to, or skip it with --exclude."})
	}
}

func isJsonnet(path string) bool { return filepath.Ext(path) == ".jsonnet" }

func isManifestName(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// fileUnit returns nil for a file that bears on no order.
func (s *scanner) fileUnit(from origin, named bool) *unit {
	if isJsonnet(from.path) {
		return s.jsonnetUnit(from, named)
	}
	u := &unit{from: from, key: from.path}
	if target, err := resolve(from.path); err == nil {
		u.key = target
	}
	text, err := readFileText(from.path)
	if err == nil && !named && !bearsOnOrder(text) {
		return nil
	}
	u.load = func() *content {
		c := s.newContent(s.options.Namespace)
		if err != nil {
			c.unreadable(from.name, err)
		} else if c.readText(from, text); c.values != nil {
			return s.layered(part{from: from, text: text}, c, named)
		}
		return c
	}
	return u
}

// scanStdin makes a unit of each object, as any of them may be the parent of the others.
func (s *scanner) scanStdin() {
	from, whole := origin{name: "stdin"}, s.newContent(s.options.Namespace)
	if text, err := readText(s.options.Stdin); err != nil {
		whole.unreadable(from.name, err)
	} else {
		whole.readText(from, text)
	}
	for _, o := range whole.objects {
		own := s.newContent(s.options.Namespace)
		own.objects = []*object{o}
		s.units = append(s.units, &unit{from: from, key: o.pipedKey(), content: own})
	}
	whole.objects = nil
	s.units = append(s.units, &unit{from: from, key: from.name, content: whole})
}
