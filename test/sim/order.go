package sim

import "slices"

// The order as people have declared it, worked out with none of the product's code.

// family is an app with all that it manages.
func (m moment) family(name string) []string {
	family := []string{name}
	for _, app := range m.apps {
		if app.Parent == name && !app.excluded && !m.app(name).excluded {
			family = append(family, m.family(app.Name)...)
		}
	}
	return family
}

func (m moment) manages(top, name string) bool {
	parent := m.app(name).Parent
	return parent != "" && (parent == top || m.manages(top, parent))
}

// dependencies are what an app and its parents name in depends-on, each with its family.
func (m moment) dependencies(name string) (names []string) {
	for own := name; own != ""; own = m.app(own).Parent {
		for _, other := range m.apps {
			named := slices.Contains(m.app(own).After, other.Name) || other.Set != "" && other.Name != own && slices.Contains(m.app(own).After, "set:"+other.Set)
			if named && !m.manages(other.Name, own) {
				names = append(names, m.family(other.Name)...)
			}
		}
	}
	return names
}

// before adds to an app's dependencies the lower waves among its siblings, and among its parents'.
func (m moment) before(name string) []string {
	names := m.dependencies(name)
	for own := name; own != ""; own = m.app(own).Parent {
		for _, other := range m.apps {
			if other.Parent == m.app(own).Parent && other.Cluster == m.app(own).Cluster && other.Wave < m.app(own).Wave && (other.exists || other.Parent != "") {
				names = append(names, m.inWaveOf(other)...)
			}
		}
	}
	return names
}

// inWaveOf returns those that higher waves wait for in an app's place. If that is excluded, they are the children that it has created.
func (m moment) inWaveOf(app appTruth) (names []string) {
	if !app.excluded {
		return m.family(app.Name)
	}
	for _, child := range m.apps {
		if child.Parent == app.Name && child.exists {
			names = append(names, m.inWaveOf(child)...)
		}
	}
	return names
}

// ancestors are all that come before an app. What an excluded app declares does not count.
func (m moment) ancestors(name string) (found []string) {
	for queue := m.before(name); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !slices.Contains(found, next) {
			found = append(found, next)
			if other := m.app(next); !other.excluded && (other.exists || other.Parent != "") {
				queue = append(queue, m.before(next)...)
			}
		}
	}
	return found
}

func (m moment) hasCycle() bool {
	return slices.ContainsFunc(m.apps, func(app appTruth) bool { return slices.Contains(m.ancestors(app.Name), app.Name) })
}
