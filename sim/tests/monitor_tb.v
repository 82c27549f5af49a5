// Drives the monitor with what the example does not: the other byte order, unknown bits, a sparse tkeep and a reset.

`timescale 1us / 1ns

module monitor_tb;
  reg clk = 0, rst = 0, valid, last;
  reg [31:0] data;
  reg [3:0] keep;

  ibscript_monitor #(.FILE("odd.hex"), .DATA_WIDTH(32), .FIRST_BYTE_HIGH(1), .MAX_BYTES(16)) monitor (
      clk, rst, data, keep, valid, 1'b1, last,
      1'b0, 1'b0, 32'd0, 4'd0, 1'b0, 1'b0, 1'b0
  );

  task beat(input [31:0] new_data, input [3:0] new_keep, input new_last);
    begin
      {data, keep, last} = {new_data, new_keep, new_last};
      #0.5 clk = 1;
      #0.5 clk = 0;
    end
  endtask

  initial begin
    beat(0, 4'hf, 1);
    valid = 1;
    beat(32'hffffffff, 4'hf, 0);
    rst = 1;
    beat(32'hffffffff, 4'hf, 1);
    rst = 0;
    beat(32'h0400ffff, 4'hf, 0);
    beat(32'h00000011, 4'hf, 0);
    beat(32'h80zzzz00, 4'h9, 0);
    beat(32'h01000xad, 4'hf, 0);
    beat(32'hbeef0000, 4'hc, 0);
    beat(32'hxxxxxxxx, 4'h0, 1);
    beat(0, 4'hf, 1'bx);
    repeat (5) beat(0, 4'hf, 0);
  end
endmodule
