// Package browser drives Chromium for tests, as a person would: by what the page shows.
package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// patience is how long a page gets to show something.
const patience = 90 * time.Second

//go:embed script/find.js
var finders string

// Page is a tab of a Chromium of its own. A method that fails ends the test.
type Page struct {
	t   testing.TB
	ctx context.Context
	// mutex guards faults, which are script errors and requests that left this machine.
	mutex  sync.Mutex
	faults []string
}

// Require skips a test where there is no Chromium, and otherwise returns its path.
func Require(t testing.TB) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skipf("%s is skipped, as it needs Chromium: apt-get install chromium", t.Name())
	return ""
}

// Open starts Chromium at an address. The test fails if a script throws, or a page asks for anything beyond loopback.
func Open(t testing.TB, address string) *Page {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(Require(t)), chromedp.NoSandbox, chromedp.DisableGPU,
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("hide-scrollbars", false),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	allocated, free := chromedp.NewExecAllocator(context.Background(), options...)
	p := &Page{t: t}
	ctx, closeTab := chromedp.NewContext(allocated, chromedp.WithListener(p.note))
	p.ctx = ctx
	t.Cleanup(func() {
		closeTab()
		free()
		p.mutex.Lock()
		defer p.mutex.Unlock()
		for _, fault := range p.faults {
			t.Error(fault)
		}
	})
	// The browser lives as long as the context of this first call.
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal("starting Chromium: ", err)
	}
	p.Size(1400, 850)
	p.Go(address)
	return p
}

func (p *Page) note(event any) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		details, _ := json.Marshal(event.ExceptionDetails)
		p.faults = append(p.faults, "a script threw: "+string(details))
	case *network.EventRequestWillBeSent:
		if !isLocal(event.Request.URL) {
			p.faults = append(p.faults, "the page asked for "+event.Request.URL)
		}
	}
}

func isLocal(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Host == "" || parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}

func run[T any](p *Page, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatal(err)
	}
	return result
}

// Go loads another address.
func (p *Page) Go(address string) {
	p.t.Helper()
	run(p, chromedp.Navigate(address))
}

// Size sets that of the window, in pixels.
func (p *Page) Size(width, height int64) {
	p.t.Helper()
	run(p, chromedp.EmulateViewport(width, height))
}

// Dark sets the system's theme.
func (p *Page) Dark(isDark bool) {
	p.t.Helper()
	scheme := &emulation.MediaFeature{Name: "prefers-color-scheme", Value: "light"}
	if isDark {
		scheme.Value = "dark"
	}
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{scheme}}); err != nil {
		p.t.Fatal(err)
	}
}

// Eval runs an expression, awaits it, and decodes it into result, which may be nil. It can call the functions of script/find.js.
func (p *Page) Eval(expression string, result any) {
	p.t.Helper()
	script := fmt.Sprintf("(async () => {\n%s\nreturn JSON.stringify(await (%s) ?? null);\n})()", finders, expression)
	encoded := run(p, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	if result == nil {
		return
	}
	if err := json.Unmarshal([]byte(encoded), result); err != nil {
		p.t.Fatal(err)
	}
}

// Text is all that the page shows, with single spaces.
func (p *Page) Text() (text string) {
	p.t.Helper()
	p.Eval("shownText()", &text)
	return text
}

// Focused names what has the focus.
func (p *Page) Focused() (name string) {
	p.t.Helper()
	p.Eval("labelOf(focused())", &name)
	return name
}

func (p *Page) until(failure string, isSo func() bool) {
	p.t.Helper()
	for began := time.Now(); !isSo(); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > patience {
			p.Screenshot("failed-" + strings.ReplaceAll(p.t.Name(), "/", "-"))
			p.t.Fatalf("%s:\n%s", failure, p.Text())
		}
	}
}

// Wait lasts until the page shows some texts, all at once.
func (p *Page) Wait(texts ...string) {
	p.t.Helper()
	p.until(fmt.Sprintf("the page does not show all of %q", texts), func() bool {
		shown := p.Text()
		for _, text := range texts {
			if !strings.Contains(shown, text) {
				return false
			}
		}
		return true
	})
}

// WaitGone lasts until the page no longer shows a text.
func (p *Page) WaitGone(text string) {
	p.t.Helper()
	p.until(fmt.Sprintf("the page still shows %q", text), func() bool { return !strings.Contains(p.Text(), text) })
}

// Click waits for a button, link or field with that name, or else one whose name begins so, and clicks it with the mouse.
func (p *Page) Click(name string) {
	p.t.Helper()
	quoted, _ := json.Marshal(name)
	var place *struct{ X, Y float64 }
	p.until("the page has nothing to click that is called "+name, func() bool {
		p.Eval("placeOf("+string(quoted)+")", &place)
		return place != nil
	})
	run(p, chromedp.MouseClickXY(place.X, place.Y))
}

// Type clicks a field and types into it.
func (p *Page) Type(name, text string) {
	p.t.Helper()
	p.Click(name)
	p.Press(text)
}

// Press sends keys, such as kb.Tab, to what has the focus.
func (p *Page) Press(keys string) {
	p.t.Helper()
	run(p, chromedp.KeyEvent(keys))
}

// Screenshot writes NAME.png into the folder that SCREENSHOTS names, if it does.
func (p *Page) Screenshot(name string) {
	p.t.Helper()
	folder := os.Getenv("SCREENSHOTS")
	if folder == "" {
		return
	}
	if err := os.WriteFile(filepath.Join(folder, name+".png"), run(p, chromedp.CaptureScreenshot()), 0o600); err != nil {
		p.t.Fatal(err)
	}
}
