package stack

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

// Process is one program of the stack. It can be killed and started again.
type Process struct {
	name, log string
	argv, env []string
	mutex     sync.Mutex
	command   *exec.Cmd
	exited    chan struct{}
}

func (s *Stack) launch(name string, env []string, argv ...string) (*Process, error) {
	p := &Process{name: name, log: filepath.Join(s.Dir, name+".log"), argv: argv, env: append(s.Env(), env...)}
	s.processes = append(s.processes, p)
	return p, p.Start()
}

// Start starts the process unless it is running.
func (p *Process) Start() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.command != nil {
		return nil
	}
	log, err := os.OpenFile(p.log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	command := exec.Command(p.argv[0], p.argv[1:]...)
	command.Dir, command.Env, command.Stdout, command.Stderr, command.SysProcAttr = filepath.Dir(p.log), p.env, log, log, ownGroup()
	if err := command.Start(); err != nil {
		return fmt.Errorf("starting %s: %w", p.name, err)
	}
	exited := make(chan struct{})
	p.command, p.exited = command, exited
	go func() {
		_ = command.Wait() // its log says why
		close(exited)
	}()
	return nil
}

// Kill ends the process and its children at once.
func (p *Process) Kill() { p.signal(syscall.SIGKILL) }

// Stop lets the process end by itself.
func (p *Process) Stop() { p.signal(syscall.SIGTERM) }

func (p *Process) signal(signal syscall.Signal) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.command != nil {
		_ = syscall.Kill(-p.command.Process.Pid, signal) // it may have ended already
		<-p.exited
		p.command = nil
	}
}

// revive starts the process again if it has ended by itself.
func (p *Process) revive() {
	p.mutex.Lock()
	crashed := false
	select {
	case <-p.exited:
		crashed, p.command = p.command != nil, nil
	default:
	}
	p.mutex.Unlock()
	if crashed {
		_ = p.Start() // whatever waits for it will tell
	}
}

// PID returns the running process's ID.
func (p *Process) PID() int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.command.Process.Pid
}

// Log returns all that the process has written.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.log) // none yet is an empty log
	return string(text)
}

// await polls until ready succeeds, and on giving up shows the end of the log.
func (p *Process) await(ready func() error) error {
	err := Poll(90*time.Second, ready)
	if err != nil {
		log := p.Log()
		err = fmt.Errorf("%s did not start: %w\n%s", p.name, err, log[max(0, len(log)-3000):])
	}
	return err
}

// Poll calls check until it succeeds, and returns its last error if the time runs out.
func Poll(limit time.Duration, check func() error) error {
	for deadline := time.Now().Add(limit); ; time.Sleep(100 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

var handedOut sync.Map

// FreeAddress returns a loopback address whose port is free.
func FreeAddress() (address, port string) {
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			panic(err)
		}
		address = listener.Addr().String()
		_ = listener.Close()
		if _, taken := handedOut.LoadOrStore(address, true); !taken {
			_, port, _ = net.SplitHostPort(address)
			return address, port
		}
	}
}

func listening(address string) func() error {
	return func() error {
		connection, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return connection.Close()
	}
}
