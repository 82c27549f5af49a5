// A small RC requester. It cuts a message into SEND packets, which start at the BTH, and waits for the ACK.

`timescale 1ns / 1ps

module sender #(
    // With 1, a message that exactly fills its last packet never gets a LAST.
    parameter BUG = 0
) (
    input wire clk,
    input wire rst,

    input  wire        post,
    input  wire [15:0] length,
    output wire        idle,

    output reg  [63:0] m_axis_tdata,
    output reg  [ 7:0] m_axis_tkeep,
    output wire        m_axis_tvalid,
    input  wire        m_axis_tready,
    output wire        m_axis_tlast,

    input wire [63:0] s_axis_tdata,
    input wire        s_axis_tvalid,
    input wire        s_axis_tlast
);
  localparam [15:0] MTU = 256, BTH_BYTES = 12;
  localparam [23:0] PEER_QP = 24'h11;
  localparam [7:0] FIRST = 0, MIDDLE = 1, LAST = 2, ONLY = 4;

  reg sending, waiting, first;
  reg [15:0] left;  // of the message
  reg [15:0] at;  // in the packet
  reg [23:0] psn;

  wire done = left <= MTU;
  wire last = BUG ? left < MTU : done;
  wire [15:0] payload = done ? left : MTU;
  wire [1:0] pad = -payload[1:0];
  wire [15:0] size = BTH_BYTES + payload + {14'd0, pad};
  wire [7:0] opcode = first ? (last ? ONLY : FIRST) : (last ? LAST : MIDDLE);
  wire [95:0] bth = {opcode, 2'b00, pad, 4'd0, 16'hffff, 8'd0, PEER_QP, done, 7'd0, psn};

  assign idle = !sending && !waiting;
  assign m_axis_tvalid = sending;
  assign m_axis_tlast = at + 8 >= size;

  integer lane;
  reg [15:0] offset;
  always @* begin
    for (lane = 0; lane < 8; lane = lane + 1) begin
      offset = at + lane[15:0];
      m_axis_tkeep[lane] = offset < size;
      if (offset < BTH_BYTES) m_axis_tdata[8*lane+:8] = bth[88-8*offset+:8];
      else if (offset < BTH_BYTES + payload) m_axis_tdata[8*lane+:8] = offset[7:0];
      else m_axis_tdata[8*lane+:8] = 0;
    end
  end

  always @(posedge clk) begin
    if (rst) begin
      {sending, waiting, at, psn} <= {2'b00, 16'd0, 24'hfffffd};
    end else if (idle && post) begin
      {sending, first, left} <= {2'b11, length};
    end else if (sending && m_axis_tready) begin
      at <= m_axis_tlast ? 0 : at + 8;
      if (m_axis_tlast) {sending, waiting, first, left, psn} <= {!done, done, 1'b0, left - payload, psn + 24'd1};
    end else if (s_axis_tvalid && s_axis_tlast) begin
      waiting <= 0;
    end
  end
endmodule
