package notify

import (
	"cmp"
	"io"
	"log"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-retryablehttp"
	"github.com/sirupsen/logrus"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// silenceLibraries keeps the services from logging their URLs, which are secrets, and from ending the program. Send returns their errors.
var silenceLibraries = sync.OnceFunc(func() {
	logrus.SetOutput(io.Discard)
	logrus.StandardLogger().ExitFunc = func(int) { panic("its settings cannot be used") }
	// Every client shares this logger.
	if shared, isStandard := retryablehttp.NewClient().Logger.(*log.Logger); isStandard {
		shared.SetOutput(io.Discard)
	}
})

// pastHost matches what follows the host of a URL, where a webhook has its secret.
var pastHost = regexp.MustCompile(`(://[^/?\s"]+)[/?][^\s"]*`)

// withoutSecrets keeps the host of each URL that is not itself a value of the Secret.
func (s *Settings) withoutSecrets(text string) string {
	// One value may hold another.
	longestFirst := func(a, b []byte) int { return cmp.Compare(len(b), len(a)) }
	for _, value := range slices.SortedFunc(maps.Values(s.secret.Data), longestFirst) {
		if secret := strings.TrimSpace(string(value)); secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return argoapi.OneLine(pastHost.ReplaceAllString(text, "$1/…"))
}
