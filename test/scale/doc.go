// Package scale measures the real controller on fleets that no Argo CD on one machine could serve. It plays the parts of Argo CD, the engine and the API server.
package scale
