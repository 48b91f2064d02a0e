// SPDX-License-Identifier: GPL-2.0-only
/* An adapter as the kernel's core sees it: its attributes, its events, and its management agents. */
#include <linux/module.h>
#include <rdma/ib_mad.h>

#include "softib.h"

static struct softib_adapter *adapters[SOFTIB_MAX_ADAPTERS];

static int query_device(struct ib_device *device, struct ib_device_attr *attr, struct ib_udata *udata)
{
	*attr = (struct ib_device_attr){
		.sys_image_guid = device->node_guid,
		.device_cap_flags = IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_RC_RNR_NAK_GEN,
		.max_mr_size = U32_MAX,
		.page_size_cap = PAGE_SIZE,
		.max_qp = 1024,
		.max_qp_wr = 16384,
		.max_send_sge = SOFTIB_MAX_SGE,
		.max_recv_sge = SOFTIB_MAX_SGE,
		.max_sge_rd = SOFTIB_MAX_SGE,
		.max_cq = 1024,
		.max_cqe = 65536,
		.max_mr = 65536,
		.max_pd = 1024,
		.max_ah = 65536,
		.max_qp_rd_atom = 16,
		.max_qp_init_rd_atom = 16,
		.max_res_rd_atom = 16384,
		.max_mcast_grp = 1024,
		.max_mcast_qp_attach = 64,
		.max_total_mcast_qp_attach = 65536,
		.max_fast_reg_page_list_len = SOFTIB_MAX_PAYLOAD / PAGE_SIZE,
		.max_pkeys = SOFTIB_PKEYS,
		.local_ca_ack_delay = 15,
	};
	return 0;
}

static enum ib_port_state link_state(struct softib_port_state *state)
{
	return softib_info(state)->linkspeed_portstate & 0xf;
}

static int query_port(struct ib_device *device, u32 port, struct ib_port_attr *attr)
{
	struct softib_port_state *state = softib_state(device, port);
	struct ib_port_info *info = softib_info(state);

	attr->state = link_state(state);
	attr->phys_state = info->portphysstate_linkdown >> 4;
	attr->lid = be16_to_cpu(info->lid);
	attr->lmc = softib_lmc(state);
	attr->sm_lid = be16_to_cpu(info->sm_lid);
	attr->sm_sl = info->neighbormtu_mastersmsl & 0xf;
	attr->subnet_prefix = be64_to_cpu(info->gid_prefix);
	attr->subnet_timeout = info->clientrereg_resv_subnetto & 0x1f;
	attr->port_cap_flags = be32_to_cpu(info->cap_mask);
	attr->max_mtu = info->inittypereply_mtucap & 0xf;
	attr->active_mtu = info->neighbormtu_mastersmsl >> 4;
	/* With no width, sysfs cannot show a rate, and libibumad then gives up on the whole adapter. */
	attr->active_width = info->link_width_active ?: IB_WIDTH_4X;
	attr->active_speed = info->linkspeedactive_enabled >> 4;
	attr->max_vl_num = info->vlcap_inittype >> 4;
	attr->max_msg_sz = SOFTIB_MAX_PAYLOAD;
	attr->gid_tbl_len = SOFTIB_GUIDS;
	attr->pkey_tbl_len = SOFTIB_PKEYS;
	return 0;
}

static int get_port_immutable(struct ib_device *device, u32 port, struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	immutable->gid_tbl_len = SOFTIB_GUIDS;
	immutable->pkey_tbl_len = SOFTIB_PKEYS;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static int query_gid(struct ib_device *device, u32 port, int index, union ib_gid *gid)
{
	struct softib_port_state *state = softib_state(device, port);

	if (index >= SOFTIB_GUIDS)
		return -EINVAL;
	gid->global.subnet_prefix = state->guids[index] ? softib_info(state)->gid_prefix : 0;
	gid->global.interface_id = cpu_to_be64(state->guids[index]);
	return 0;
}

static int query_pkey(struct ib_device *device, u32 port, u16 index, u16 *pkey)
{
	if (index >= SOFTIB_PKEYS)
		return -EINVAL;
	*pkey = softib_state(device, port)->pkeys[index];
	return 0;
}

/* Opening issm comes here, to set IsSM. */
static int modify_port(struct ib_device *device, u32 port, int mask, struct ib_port_modify *change)
{
	struct softib_capabilities wanted = { change->set_port_cap_mask, change->clr_port_cap_mask };
	struct softib_message *message = softib_new_message(SOFTIB_CAPABILITIES, device, port, sizeof(wanted));

	if (!message)
		return -ENOMEM;
	memcpy(message->payload, &wanted, sizeof(wanted));
	softib_tell_fabric(message);
	return 0;
}

static bool is_for_firmware(const struct ib_mad_hdr *header)
{
	if (header->method != IB_MGMT_METHOD_GET && header->method != IB_MGMT_METHOD_SET &&
	    header->method != IB_MGMT_METHOD_TRAP_REPRESS)
		return false;
	return header->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED ||
	       header->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE ||
	       header->mgmt_class == IB_MGMT_CLASS_PERF_MGMT;
}

static int process_mad(struct ib_device *device, int flags, u32 port, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *request, struct ib_mad *reply,
		       size_t *reply_size, u16 *reply_pkey_index)
{
	struct softib_message *message;
	int result = IB_MAD_RESULT_SUCCESS;

	if (!is_for_firmware(&request->mad_hdr))
		return result;
	message = softib_new_message(SOFTIB_MAD, device, port, sizeof(*request));
	if (!message)
		return IB_MAD_RESULT_FAILURE;
	message->frame.route.slid = wc ? wc->slid : 0;
	memcpy(message->payload, request, sizeof(*request));
	message = softib_ask_fabric(message);
	if (!message)
		return IB_MAD_RESULT_FAILURE;

	if (message->frame.kind == SOFTIB_MAD_REPLY && message->length == sizeof(*reply)) {
		memcpy(reply, message->payload, sizeof(*reply));
		result |= IB_MAD_RESULT_REPLY;
	} else if (message->frame.kind != SOFTIB_MAD_FOR_HOST) {
		result |= IB_MAD_RESULT_CONSUMED;
	}
	kvfree(message);
	return result;
}

static int open_context(struct ib_ucontext *context, struct ib_udata *udata)
{
	return 0;
}

static void close_context(struct ib_ucontext *context)
{
}

struct softib_context {
	struct ib_ucontext ib;
};

static const struct ib_device_ops adapter_ops = {
	.owner = THIS_MODULE,
	/* With these two, rdma-core's ipathverbs provider takes the device and makes each verb a system call. */
	.driver_id = RDMA_DRIVER_QIB,
	.uverbs_abi_ver = 1,

	.query_device = query_device,
	.query_port = query_port,
	.get_port_immutable = get_port_immutable,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.modify_port = modify_port,
	.process_mad = process_mad,
	.alloc_ucontext = open_context,
	.dealloc_ucontext = close_context,
	.disassociate_ucontext = close_context,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, softib_context, ib),
};

static void raise_if(bool happened, struct softib_adapter *adapter, u32 port, enum ib_event_type type)
{
	struct ib_event event = { .device = &adapter->ib, .element.port_num = port, .event = type };

	if (happened)
		ib_dispatch_event(&event);
}

static void announce_changes(struct softib_adapter *adapter, u32 port)
{
	struct softib_port_state *new = &adapter->ports[port].state, *old = &adapter->ports[port].announced;
	struct ib_port_info *is = softib_info(new), *was = softib_info(old);
	bool active = link_state(new) == IB_PORT_ACTIVE;

	if (!adapter->registered)
		return;
	raise_if(is->gid_prefix != was->gid_prefix || memcmp(new->guids, old->guids, sizeof(new->guids)),
		 adapter, port, IB_EVENT_GID_CHANGE);
	raise_if(memcmp(new->pkeys, old->pkeys, sizeof(new->pkeys)), adapter, port, IB_EVENT_PKEY_CHANGE);
	raise_if(is->lid != was->lid || softib_lmc(new) != softib_lmc(old), adapter, port, IB_EVENT_LID_CHANGE);
	raise_if(is->sm_lid != was->sm_lid, adapter, port, IB_EVENT_SM_CHANGE);
	raise_if(new->reregistrations > old->reregistrations, adapter, port, IB_EVENT_CLIENT_REREGISTER);
	raise_if(active != (link_state(old) == IB_PORT_ACTIVE), adapter, port,
		 active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
	*old = *new;
}

/* Registering reads the adapter's counters, which the fabric could not answer from within its write(). */
static void register_adapter(struct work_struct *work)
{
	struct softib_adapter *adapter = container_of(work, struct softib_adapter, registration);
	int error = ib_register_device(&adapter->ib, adapter->identity.name, NULL);
	u32 port;

	if (WARN_ON(error))
		return;
	mutex_lock(&softib_mutex);
	adapter->registered = true;
	rdma_for_each_port(&adapter->ib, port)
		announce_changes(adapter, port);
	mutex_unlock(&softib_mutex);
}

static int add_adapter(u32 number, const struct softib_identity *identity)
{
	struct softib_adapter *adapter;

	if (number >= SOFTIB_MAX_ADAPTERS || adapters[number] || !identity->ports ||
	    identity->ports > SOFTIB_MAX_PORTS || !memchr(identity->name, 0, sizeof(identity->name)))
		return -EINVAL;
	adapter = ib_alloc_device(softib_adapter, ib);
	if (!adapter)
		return -ENOMEM;
	adapter->number = number;
	adapter->identity = *identity;
	INIT_WORK(&adapter->registration, register_adapter);

	strscpy(adapter->ib.node_desc, identity->name, sizeof(adapter->ib.node_desc));
	adapter->ib.dev.parent = softib_channel.this_device;
	adapter->ib.node_type = RDMA_NODE_IB_CA;
	adapter->ib.node_guid = cpu_to_be64(identity->guid);
	adapter->ib.phys_port_cnt = identity->ports;
	adapter->ib.num_comp_vectors = 1;
	adapter->ib.uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) | BIT_ULL(IB_USER_VERBS_CMD_POST_RECV) |
				       BIT_ULL(IB_USER_VERBS_CMD_POLL_CQ) | BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
	ib_set_device_ops(&adapter->ib, &adapter_ops);
	ib_set_device_ops(&adapter->ib, &softib_queue_ops);
	ib_set_device_ops(&adapter->ib, &softib_datagram_ops);
	ib_set_device_ops(&adapter->ib, &softib_memory_ops);
	adapters[number] = adapter;
	return 0;
}

struct softib_adapter *softib_find_adapter(u32 number, u32 port)
{
	struct softib_adapter *adapter = number < SOFTIB_MAX_ADAPTERS ? adapters[number] : NULL;

	return adapter && port >= 1 && port <= adapter->identity.ports ? adapter : NULL;
}

int softib_configure(struct softib_message *message)
{
	const struct softib_frame *frame = &message->frame;
	struct softib_adapter *adapter;
	int error = 0;

	mutex_lock(&softib_mutex);
	adapter = softib_find_adapter(frame->adapter, frame->port);
	if (frame->kind == SOFTIB_ADAPTER && message->length == sizeof(struct softib_identity)) {
		error = add_adapter(frame->adapter, (struct softib_identity *)message->payload);
	} else if (frame->kind == SOFTIB_PORT && adapter && message->length == sizeof(struct softib_port_state)) {
		memcpy(&adapter->ports[frame->port].state, message->payload, message->length);
		announce_changes(adapter, frame->port);
	} else if (frame->kind == SOFTIB_REGISTER && adapter && !adapter->registered) {
		queue_work(softib_registrations, &adapter->registration);
	} else {
		error = -EINVAL;
	}
	mutex_unlock(&softib_mutex);
	return error;
}

void softib_remove_adapters(void)
{
	int number;

	flush_workqueue(softib_registrations);
	for (number = 0; number < SOFTIB_MAX_ADAPTERS; number++) {
		if (!adapters[number])
			continue;
		if (adapters[number]->registered)
			ib_unregister_device(&adapters[number]->ib);
		ib_dealloc_device(&adapters[number]->ib);
		adapters[number] = NULL;
	}
}
