name: hard-arithmetic
answer: number
arithmetic: {largest: 999, terms: 3, operations: "+-*"}
