// Command demo sends the example agent's traces through the built collector, and prints
// what it finds. Run it from the root of the repository, after make build.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"os/signal"
	"syscall"
)

const (
	capturedTraces  = "testdata/demo/traces.jsonl"
	recordedAnswers = "testdata/demo/answers.jsonl"
	recordedModel   = "SmolLM2-1.7B-Instruct"
)

type options struct {
	endpoint, model, dir, traces string
	record, flip                 bool
	// agent is a command that makes fresh traces. Without one, the captured traces are sent.
	agent []string
}

func main() {
	var o options
	flag.StringVar(&o.endpoint, "endpoint", "", "ask the Chat Completions server at this base `URL`, with the key in OPENAI_API_KEY")
	flag.StringVar(&o.model, "model", "", "ask this model there, in place of the one in the captured traces")
	flag.StringVar(&o.dir, "dir", "build/demo", "the `folder` for the store and the collector's log")
	flag.StringVar(&o.traces, "traces", capturedTraces, "the `file` of captured traces")
	flag.BoolVar(&o.record, "record", false, "renew testdata/demo from the endpoint")
	flag.BoolVar(&o.flip, "flip", false, "show only how one flip is explained, fixed and tested; with an endpoint, record the answers that this lacks")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: demo [flags] [command that runs an agent]")
		flag.PrintDefaults()
	}
	flag.Parse()
	o.agent = flag.Args()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := demo(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func demo(ctx context.Context, o options) error {
	if o.flip {
		return showFlip(ctx, o.dir, o.endpoint)
	}
	switch {
	case o.endpoint == "" && (o.model != "" || o.record || len(o.agent) > 0):
		return errors.New("another model, a recording and an agent each need an endpoint: make demo ENDPOINT=URL MODEL=NAME")
	case o.endpoint == "":
		fmt.Printf("Captured traces of examples/agent on %s. No model runs now:\nthe resampling is answered from recordings of that model.\n\n", recordedModel)
		if err := showFlip(ctx, o.dir, ""); err != nil {
			return err
		}
		fmt.Print("== The collector finds such flips in live traffic.\n\n")
	case o.model != "" && o.model != recordedModel:
		fmt.Printf("Resampling live on %s. The traces are from %s,\nso a flip may only mean that the two models disagree.\n\n", o.model, recordedModel)
	default:
		fmt.Print("Resampling live.\n\n")
	}

	var model *recordings
	if o.endpoint == "" || o.record {
		var err error
		if model, err = loadRecordings(recordedAnswers, o.endpoint); err != nil {
			return err
		}
		server := httptest.NewServer(model)
		defer server.Close()
		o.endpoint = server.URL + "/v1"
	}

	found, err := analyse(ctx, o)
	if model != nil {
		err = errors.Join(model.failure(), err)
	}
	if err != nil {
		return err
	}
	if o.record {
		if err := model.save(recordedAnswers); err != nil {
			return err
		}
		if err := keepTraces(o); err != nil {
			return err
		}
	}
	if err := found.print(ctx); err != nil {
		return err
	}
	return found.printGuidelines(ctx)
}
