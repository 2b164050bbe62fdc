package main

import (
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"os"
	"path/filepath"
)

//go:embed plot.svg.tmpl
var plotTemplate string

// The size of a panel, and of the square within it that holds costs and shares from 0 to 1.
const (
	panelWidth = 470
	plotSide   = 340
)

// writePlot draws flips found against cost, with a panel for each set of steps.
func (b *bench) writePlot() {
	if len(b.panels) == 0 {
		return
	}
	plot := template.Must(template.New("plot").Funcs(template.FuncMap{
		"left":    func(panels int) int { return panels * panelWidth },
		"x":       func(cost float64) float64 { return math.Round(cost * plotSide) },
		"y":       func(share float64) float64 { return math.Round((1 - share) * plotSide) },
		"percent": func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) },
		"ticks":   func() []float64 { return []float64{0, 0.25, 0.5, 0.75, 1} },
	}).Parse(plotTemplate))
	failOn(os.MkdirAll(filepath.Dir(b.plotPath), 0o750))
	file := must(os.Create(b.plotPath))
	defer file.Close()
	failOn(plot.Execute(file, b.panels))
	fmt.Printf("\nThe plot of flips against cost is %s.\n", b.plotPath)
}
