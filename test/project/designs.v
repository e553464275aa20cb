// Designs for yosys_test.cpp, which has a model of each in C++.

// Registers that only ever take one value, with no initial value or with part of one.
module flags(input clock, input [1:0] hit, input set, output reg seen, output reg [1:0] both, output reg held);
  initial both[1] = 1;
  always @(posedge clock) if (hit[0]) seen <= 1;
  always @(posedge clock) if (hit == 3) both <= 1;
  always @(posedge clock, posedge set) if (set) held <= 1; else if (hit == 2) held <= 1;
endmodule

// A memory of three words with one initial word, one of sticky flags, and a table.
module memories(input clock, input write, input [1:0] address, input [3:0] data,
                output [3:0] now, output reg [3:0] late, output visited, output reg [3:0] entry);
  reg [3:0] words[0:2];
  reg marks[0:3];
  initial words[1] = 9;
  always @(posedge clock) begin
    if (write) words[address] <= data;
    if (write) marks[address] <= 1;
    late <= words[address];
  end
  assign now = words[address];
  assign visited = marks[address];
  always @* case (data) 0: entry = 3; 1: entry = 1; 2: entry = 4; 3: entry = 1; 4: entry = 5; 5: entry = 9;
    6: entry = 2; 7: entry = 6; 8: entry = 5; default: entry = 4'bx; endcase
endmodule

// Ranges in both directions, that start anywhere, and outputs that are inputs, constants or each other.
module ranges(input [0:3] a, input [2:5] b, input [11:8] c, input [1:-2] d,
              output [0:11] joined, output [-1:3] sum, output [4:0] again, output [0:1] two);
  assign joined = {a, b, c};
  assign sum = a + d;
  assign again = sum;
  reg [1:0] fixed = 2;
  assign two = fixed;
endmodule

// Its users leave the input `hold` open.
module accumulate(input clock, input [0:3] amount, input hold, output reg [0:3] total);
  always @(posedge clock) if (!hold) total <= total + amount;
endmodule

(* keep_hierarchy *)
module a_flag(input clock, input hit, output reg seen);
  always @(posedge clock) if (hit) seen <= 1;
endmodule

module nested(input clock, input [3:0] x, output [3:0] first, output [3:0] second, output full);
  accumulate one(.clock(clock), .amount(x), .total(first));
  accumulate other(.clock(clock), .amount(first), .total(second));
  a_flag flag(clock, first == 15, full);
endmodule

// Yosys gives the states of a machine new codes if it may, and none of those is all zeros.
module machine(input clock, input [2:0] reset, input x, output found);
  reg [1:0] state;
  always @(posedge clock)
    if (reset == 7) state <= 0;
    else case (state)
      0: state <= x ? 1 : 0;
      1: state <= x ? 1 : 2;
      2: state <= x ? 3 : 0;
      3: state <= x ? 1 : 2;
    endcase
  assign found = state == 3;
endmodule

module checked(input [1:0] a, output [1:0] out);
  assign out = ~a;
  always @* assert (a != 3);
endmodule

module two_clocks(input p, input q, input x, output reg a, output reg b);
  always @(posedge p) a <= x;
  always @(posedge q) b <= a;
endmodule
