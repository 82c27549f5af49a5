package stdlib_test

import (
	"strconv"
	"strings"
)

// madField is what we call one of libibmad's keys. Element is the width of an array's elements.
type madField struct {
	expr    string
	element int
}

// madGroup is one of libibmad's groups of keys. Attribute is 0 for a header.
type madGroup struct {
	class, attribute int
	prefix, header   string
	names            string // KEY=field, or KEY=field/element
}

const (
	lidRouted, perfClass, directed = 0x01, 0x04, 0x81

	selectors = "PORT_SELECT=port_select COUNTER_SELECT=counter_select "
	traffic   = "XMT_BYTES=port_xmit_data RCV_BYTES=port_rcv_data XMT_PKTS=port_xmit_pkts RCV_PKTS=port_rcv_pkts "
)

var madGroups = map[string]madGroup{
	"MAD": {0, 0, "MAD_", "mad", `BASEVER=base_version MGMTCLASS=mgmt_class CLASSVER=class_version RESPONSE=response METHOD=method&0x7f
		STATUS=status|choose(mad.direction==1,0x8000,0) TRID=tid ATTRID=attr_id ATTRMOD=attr_mod`},
	"SMP": {lidRouted, 0, "MAD_", "smp", "MKEY=m_key"},
	"DRSMP": {directed, 0, "DRSMP_", "", `DIRECTION=mad.direction STATUS=mad.status HOPPTR=mad.hop_pointer HOPCNT=mad.hop_count
		DRSLID=smp.dr_slid DRDLID=smp.dr_dlid PATH=smp_route.initial_path/8 RPATH=smp_route.return_path/8`},
	"NodeDescription": {lidRouted, 0x10, "NODE_", "node_description", "DESC=description"},
	"NodeInfo": {lidRouted, 0x11, "NODE_", "node_info", `BASE_VERS=base_version CLASS_VERS=class_version TYPE=node_type NPORTS=num_ports
		SYSTEM_GUID=system_image_guid GUID=node_guid PORT_GUID=port_guid PARTITION_CAP=partition_cap DEVID=device_id REVISION=revision
		LOCAL_PORT=local_port_num VENDORID=vendor_id`},
	"SwitchInfo": {lidRouted, 0x12, "SW_", "switch_info", `LINEAR_FDB_CAP=linear_fdb_cap RANDOM_FDB_CAP=random_fdb_cap MCAST_FDB_CAP=multicast_fdb_cap
		LINEAR_FDB_TOP=linear_fdb_top DEF_PORT=default_port DEF_MCAST_PRIM=default_multicast_primary_port
		DEF_MCAST_NOT_PRIM=default_multicast_not_primary_port LIFE_TIME=life_time_value STATE_CHANGE=port_state_change
		OPT_SLTOVL_MAPPING=optimized_sl_to_vl_mapping LIDS_PER_PORT=lids_per_port PARTITION_ENFORCE_CAP=partition_enforcement_cap
		PARTITION_ENF_INB=inbound_enforcement_cap PARTITION_ENF_OUTB=outbound_enforcement_cap FILTER_RAW_INB=filter_raw_inbound_cap
		FILTER_RAW_OUTB=filter_raw_outbound_cap ENHANCED_PORT0=enhanced_port0 MCAST_FDB_TOP=multicast_fdb_top`},
	"GUIDInfo": {lidRouted, 0x14, "GI_GUID", "guid_info", "0=guids[0] 1=guids[1] 2=guids[2] 3=guids[3] 4=guids[4] 5=guids[5] 6=guids[6] 7=guids[7]"},
	"PortInfo": {lidRouted, 0x15, "PORT_", "port_info", `MKEY=m_key GID_PREFIX=gid_prefix LID=lid SMLID=master_sm_lid CAPMASK=capability_mask
		DIAG=diag_code MKEY_LEASE=m_key_lease_period LOCAL_PORT=local_port_num LINK_WIDTH_ENABLED=link_width_enabled
		LINK_WIDTH_SUPPORTED=link_width_supported LINK_WIDTH_ACTIVE=link_width_active LINK_SPEED_SUPPORTED=link_speed_supported
		STATE=port_state PHYS_STATE=port_physical_state LINK_DOWN_DEF=link_down_default_state MKEY_PROT_BITS=m_key_protect_bits LMC=lmc
		LINK_SPEED_ACTIVE=link_speed_active LINK_SPEED_ENABLED=link_speed_enabled NEIGHBOR_MTU=neighbor_mtu SMSL=master_sm_sl VL_CAP=vl_cap
		INIT_TYPE=init_type VL_HIGH_LIMIT=vl_high_limit VL_ARBITRATION_HIGH_CAP=vl_arbitration_high_cap
		VL_ARBITRATION_LOW_CAP=vl_arbitration_low_cap INIT_TYPE_REPLY=init_type_reply MTU_CAP=mtu_cap VL_STALL_COUNT=vl_stall_count
		HOQ_LIFE=hoq_life OPER_VLS=operational_vls PART_EN_INB=partition_enforcement_inbound PART_EN_OUTB=partition_enforcement_outbound
		FILTER_RAW_INB=filter_raw_inbound FILTER_RAW_OUTB=filter_raw_outbound MKEY_VIOL=m_key_violations PKEY_VIOL=p_key_violations
		QKEY_VIOL=q_key_violations GUID_CAP=guid_cap CLIENT_REREG=client_reregister MCAST_PKEY_SUPR_ENAB=multicast_pkey_trap_suppression
		SUBN_TIMEOUT=subnet_timeout RESP_TIME_VAL=resp_time_value LOCAL_PHYS_ERR=local_phy_errors OVERRUN_ERR=overrun_errors
		MAX_CREDIT_HINT=max_credit_hint LINK_ROUND_TRIP=link_round_trip_latency CAPMASK2=capability_mask2
		LINK_SPEED_EXT_ACTIVE=link_speed_ext_active LINK_SPEED_EXT_SUPPORTED=link_speed_ext_supported LINK_SPEED_EXT_ENABLED=link_speed_ext_enabled`},
	"SLtoVLMappingTable":       {lidRouted, 0x17, "SLTOVL_MAPPING_", "sl_to_vl_table", "TABLE=vls/4"},
	"VLArbitrationTable":       {lidRouted, 0x18, "VL_ARBITRATION_", "vl_arbitration_entry", "TABLE=vl<<8|vl_arbitration_entry.weight/16"},
	"LinearForwardingTable":    {lidRouted, 0x19, "LINEAR_FORW_", "linear_forwarding_table", "TBL=ports/8"},
	"MulticastForwardingTable": {lidRouted, 0x1b, "MULTICAST_FORW_", "multicast_forwarding_table", "TBL=port_masks/16"},
	"SMInfo":                   {lidRouted, 0x20, "SMINFO_", "sm_info", "GUID=guid KEY=sm_key ACT=act_count PRIO=priority STATE=sm_state"},
	"Notice": {lidRouted, 0x02, "NOTICE_", "", `IS_GENERIC=notice.is_generic TYPE=notice.type ISSUER_LID=notice.issuer_lid TOGGLE=notice.toggle
		PRODUCER=choose(notice.is_generic,notice.producer_type,notice.vendor_id) COUNT=notice.count DATA_DETAILS=notice.details
		TRAP_NUMBER=choose(notice.is_generic,notice.trap_number,notice.device_id)`},
	"Trap128": {lidRouted, 0x02, "NOTICE_DATA_", "trap", "LID=lid"},
	"Trap144": {lidRouted, 0x02, "NOTICE_DATA_144_", "trap", "LID=lid CAPMASK=capability_mask"},
	"MlnxExtPortInfo": {lidRouted, 0xff90, "MLNX_EXT_PORT_", "mlnx_ext_port_info", `STATE_CHG_ENABLE=state_change_enable
		LINK_SPEED_SUPPORTED=link_speed_supported LINK_SPEED_ENABLED=link_speed_enabled LINK_SPEED_ACTIVE=link_speed_active`},
	"ClassPortInfo": {perfClass, 0x01, "CPI_", "class_port_info", `BASEVER=base_version CLASSVER=class_version CAPMASK=capability_mask
		CAPMASK2=capability_mask2 RESP_TIME_VALUE=resp_time_value REDIRECT_GID=redirect_gid[0:16] REDIRECT_TC=redirect_tc REDIRECT_SL=redirect_sl
		REDIRECT_FL=redirect_fl REDIRECT_LID=redirect_lid REDIRECT_PKEY=redirect_p_key REDIRECT_QP=redirect_qp REDIRECT_QKEY=redirect_q_key
		TRAP_GID=trap_gid[0:16] TRAP_TC=trap_tc TRAP_SL=trap_sl TRAP_FL=trap_fl TRAP_LID=trap_lid TRAP_PKEY=trap_p_key TRAP_HL=trap_hl
		TRAP_QP=trap_qp TRAP_QKEY=trap_q_key`},
	// libibmad's QP1_DROP reads the bits of VL15Dropped. testdata/mad-offsets.txt covers our qp1_dropped.
	"PortCounters": {perfClass, 0x12, "PC_", "port_counters", selectors + traffic + `ERR_SYM=symbol_error_counter
		LINK_RECOVERS=link_error_recovery_counter LINK_DOWNED=link_downed_counter ERR_RCV=port_rcv_errors ERR_PHYSRCV=port_rcv_remote_physical_errors
		ERR_SWITCH_REL=port_rcv_switch_relay_errors XMT_DISCARDS=port_xmit_discards ERR_XMTCONSTR=port_xmit_constraint_errors
		ERR_RCVCONSTR=port_rcv_constraint_errors COUNTER_SELECT2=counter_select2 ERR_LOCALINTEG=local_link_integrity_errors
		ERR_EXCESS_OVR=excessive_buffer_overrun_errors VL15_DROPPED=vl15_dropped XMT_WAIT=port_xmit_wait QP1_DROP=vl15_dropped`},
	"PortCountersExtended": {perfClass, 0x1d, "PC_EXT_", "port_counters_extended", selectors + traffic + `XMT_UPKTS=port_unicast_xmit_pkts
		RCV_UPKTS=port_unicast_rcv_pkts XMT_MPKTS=port_multicast_xmit_pkts RCV_MPKTS=port_multicast_rcv_pkts`},
	"PortRcvErrorDetails": {perfClass, 0x15, "PC_", "port_rcv_error_details", selectors + `RCV_LOCAL_PHY_ERR=port_local_physical_errors
		RCV_MALFORMED_PKT_ERR=port_malformed_packet_errors RCV_BUF_OVR_ERR=port_buffer_overrun_errors RCV_DLID_MAP_ERR=port_dlid_mapping_errors
		RCV_VL_MAP_ERR=port_vl_mapping_errors RCV_LOOPING_ERR=port_looping_errors`},
	"PortXmitDiscardDetails": {perfClass, 0x16, "PC_", "port_xmit_discard_details", selectors + `XMT_INACT_DISC=port_inactive_discards
		XMT_NEIGH_MTU_DISC=port_neighbor_mtu_discards XMT_SW_LIFE_DISC=sw_lifetime_limit_discards XMT_SW_HOL_DISC=sw_hoq_lifetime_limit_discards`},
}

// fields gives the group's fields by libibmad's key.
func (g madGroup) fields() map[string]madField {
	byKey := map[string]madField{}
	for pair := range strings.FieldsSeq(g.names) {
		key, expr, _ := strings.Cut(pair, "=")
		expr, width, _ := strings.Cut(expr, "/")
		element, _ := strconv.Atoi(width) // 0 without one
		byKey[g.prefix+key] = madField{strings.TrimPrefix(g.header+"."+expr, "."), element}
	}
	return byKey
}
