package order

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/duration"
	"github.com/syncdag/syncdag/internal/standalone/gate/promql"
	"github.com/syncdag/syncdag/templates"
)

var (
	apiVersion = regexp.MustCompile(`^([a-z0-9][-a-z0-9.]*/)?v[0-9][a-z0-9]*$`)
	kindName   = regexp.MustCompile(`^[A-Z][a-zA-Z0-9]*$`)
	objectName = regexp.MustCompile(`^[a-zA-Z0-9][-a-zA-Z0-9_.:@]*$`)
	condition  = regexp.MustCompile(`^([a-zA-Z0-9][-a-zA-Z0-9_./]*(=(?i:True|False|Unknown))?)?$`)
)

// checkGateValue is CheckParameter for the parameters of prometheus and resource.
func checkGateValue(name, value string) *BadValue {
	switch name {
	case "query":
		return checkQuery(value)
	case "min", "max":
		number, err := strconv.ParseFloat(value, 64)
		return unless(value == "" || err == nil && !math.IsNaN(number) && !math.IsInf(number, 0), value, "Write a number, such as 0.01.")
	case "interval":
		if parsed, err := duration.Parse(value); err == nil && parsed < time.Second {
			return &BadValue{fmt.Sprintf("%q is too short", value), "Use 1s or more."}
		}
		return checkDuration(value)
	case "url":
		return checkURL(value)
	case "secret", "namespace":
		return unless(value == "" || validation.IsDNS1123Subdomain(value) == nil, value, "Use lower-case letters, digits and '-'.")
	case "api-version":
		return unless(apiVersion.MatchString(value), value, "Copy apiVersion from the object's manifest, such as v1 or cert-manager.io/v1.")
	case "kind":
		return unless(kindName.MatchString(value), value, "Copy kind from the object's manifest, such as Secret.")
	case "name":
		return unless(objectName.MatchString(value), value, "Name one object, without its namespace.")
	case "condition":
		return unless(condition.MatchString(value), value, "Write it as Ready, or as Degraded=False.")
	case "cluster":
		return unless(value == "" || value == argoapi.LocalCluster, value, "Only "+argoapi.LocalCluster+" can be read. For another cluster, use a hook of the app.")
	}
	return nil
}

func checkQuery(text string) *BadValue {
	switch _, err := promql.Parse(text); {
	case errors.Is(err, promql.ErrFilters):
		return &BadValue{err.Error(), "Leave the comparison out, and set min or max."}
	case err != nil:
		return &BadValue{err.Error(), `Write PromQL that gives a number, such as max(queue_length{version="$revision"}).`}
	}
	return nil
}

// checkURL never quotes the value, which may hold a password.
func checkURL(text string) *BadValue {
	switch address, err := url.Parse(text); {
	case text == "":
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return &BadValue{"is no URL", "Write it as http://host:port."}
	case address.User != nil || address.RawQuery != "":
		return &BadValue{"has credentials or arguments, which every reader of the Workflow would see", "Put the URL into a Secret, and set secret."}
	}
	return nil
}

// CheckTogether returns nil unless parameters that are each valid make no sense as a whole.
func CheckTogether(template string, parameters map[string]string) *BadValue {
	if template != templates.Prometheus {
		return nil
	}
	low, noMin := strconv.ParseFloat(parameters["min"], 64)
	high, noMax := strconv.ParseFloat(parameters["max"], 64)
	switch {
	case parameters["min"] == "" && parameters["max"] == "":
		return &BadValue{"prometheus needs min or max", "Set the bound that the query's values must keep."}
	case noMin == nil && noMax == nil && low > high:
		return &BadValue{"min is above max, so no value can pass", "Swap them."}
	case parameters["url"] == "" && parameters["secret"] == "":
		return &BadValue{"prometheus needs url or secret", "Set url, or name a Secret that has the key url and any credentials."}
	case parameters["url"] != "" && parameters["secret"] != "":
		return &BadValue{"has both url and secret, and a Secret's credentials go only to the server that it names", "Remove url, and give the Secret the key url."}
	}
	return nil
}

// QueryUses reports a prometheus gate whose query has a variable.
func QueryUses(gate v1alpha1.TemplateCall, variable promql.Variable) bool {
	if !gate.Is(templates.Prometheus) {
		return false
	}
	query, err := promql.Parse(gate.Parameters["query"])
	return err == nil && query.Uses(variable)
}

// ringGates finds what a gate can do for an app, and not for a ring.
func (c *Checker) ringGates(field string, gates []v1alpha1.TemplateCall) {
	for i, gate := range cutAtLimit(gates) {
		switch field := fmt.Sprintf("%s[%d]", field, i); {
		case QueryUses(gate, promql.App):
			c.Report(field+".parameters.query", "has $app, and a ring has many", "Name the app in the query, or move the gate to overrides.")
		case gate.Is(templates.Resource) && gate.Parameters["cluster"] == "":
			c.Report(field, "resource sees only the cluster that it runs in, and not the ring's",
				"If the object is there, add the parameter cluster: "+argoapi.LocalCluster+".")
		}
	}
}
