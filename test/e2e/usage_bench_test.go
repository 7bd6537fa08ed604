package e2e

// These read what processes use from /proc, which only Linux has.

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/test/stack"
)

func readProc(b *testing.B, process *stack.Process, file string) string {
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", process.PID(), file))
	if err != nil {
		b.Skip(err)
	}
	return string(content)
}

// cpuMilliseconds is the processor time that processes and their children, such as git, have used.
func cpuMilliseconds(b *testing.B, processes []*stack.Process) (total float64) {
	for _, process := range processes {
		for _, field := range strings.Fields(readProc(b, process, "stat"))[13:17] {
			ticks, _ := strconv.ParseFloat(field, 64)
			total += 10 * ticks
		}
	}
	return total
}

// measureCPU returns what reports each program's processor time per app since the call.
func measureCPU(b *testing.B, apps int) (report func()) {
	programs := map[string][]*stack.Process{
		"syncdag": {cluster.Controller}, "engine": {cluster.Engine},
		"argocd": {cluster.AppController, cluster.RepoServer}, "kubernetes": {cluster.APIServer, cluster.Etcd},
	}
	before := map[string]float64{}
	for name, processes := range programs {
		before[name] = cpuMilliseconds(b, processes)
	}
	return func() {
		for name, processes := range programs {
			b.ReportMetric((cpuMilliseconds(b, processes)-before[name])/float64(apps), name+"-cpu-ms/app")
		}
	}
}

func memoryMegabytes(b *testing.B, process *stack.Process, field string) float64 {
	_, rest, _ := strings.Cut(readProc(b, process, "status"), field+":")
	var kilobytes float64
	if _, err := fmt.Sscan(rest, &kilobytes); err != nil {
		b.Fatal(err)
	}
	return kilobytes / 1000
}
