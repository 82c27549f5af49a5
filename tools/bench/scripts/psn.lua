-- Follows request PSNs per QP and counts the skips, as psn.star does.
local READ_REQUEST = 0x0c
local MTU = 256

local opcode_field = Field.new("infiniband.bth.opcode")
local qp_field = Field.new("infiniband.bth.destqp")
local psn_field = Field.new("infiniband.bth.psn")
local length_field = Field.new("infiniband.reth.dmalen")
local tap = Listener.new("frame", "infiniband.bth.opcode")
local expected = {}
local findings = 0

function tap.packet()
    local opcode = opcode_field().value
    if opcode > READ_REQUEST then
        return
    end
    local qp = qp_field().value
    local psn = psn_field().value
    if expected[qp] and expected[qp] ~= psn then
        findings = findings + 1
    end
    local packets = 1
    if opcode == READ_REQUEST then
        packets = math.ceil(length_field().value / MTU)
    end
    expected[qp] = (psn + packets) % 0x1000000
end

function tap.draw()
    print(findings)
end
