# Generated sums. These are easy enough for a 135M model to have accuracy to lose.
name: arithmetic
answer: number
arithmetic: {largest: 12, terms: 2, operations: "+"}  # operations may hold +, - and *
