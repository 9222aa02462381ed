package limits_test

import (
	"fmt"
	"log"

	"github.com/fakestash/fakestash/limits"
)

func ExamplePlan() {
	plan := limits.Free()
	plan.RequestSize = 1 * limits.KiB // hit it with little data
	plan.MonthlyCommands = 0          // turn it off
	fmt.Println(plan.Name, plan.DataSize/limits.MiB)
	// Output: free 256
}

func ExamplePlan_Set() {
	plan, err := limits.ParsePlan("fixed-1gb")
	if err != nil {
		log.Fatal(err)
	}
	if err := plan.Set("request-size", "1KiB"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.RequestSize)
	// Output: 1024
}

func ExampleUsage_Cost() {
	usage := limits.Usage{Commands: 1_000_000, Storage: 3 * limits.GiB}
	fmt.Printf("$%.2f\n", usage.Cost().Total)
	// Output: $2.50
}

func ExampleParsePlan() {
	plan, err := limits.ParsePlan("fixed-1gb")
	fmt.Println(plan.RecordSize/limits.MiB, err)
	// Output: 200 <nil>
}
