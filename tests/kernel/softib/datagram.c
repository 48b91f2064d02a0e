// SPDX-License-Identifier: GPL-2.0-only
/* Unreliable datagrams, which carry MADs and IPoIB: address handles, multicast, and the checks on keys. */
#include "softib.h"

#define GRH_NEXT_HEADER 0x1b
/* A Q_Key with this bit in a work request stands for the queue pair's own. */
#define CONTROLLED_QKEY 0x80000000

struct softib_ah {
	struct ib_ah ib;
	struct rdma_ah_attr attr;
	struct softib_path path;
};

struct softib_group {
	struct list_head link;
	union ib_gid gid;
	u16 lid;
};

static struct softib_ah *to_ah(struct ib_ah *ah)
{
	return container_of(ah, struct softib_ah, ib);
}

void softib_read_path(struct softib_path *path, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *route = rdma_ah_read_grh(attr);

	*path = (struct softib_path){
		.dlid = rdma_ah_get_dlid(attr),
		.path_bits = rdma_ah_get_path_bits(attr),
		.sl = rdma_ah_get_sl(attr),
		.has_grh = rdma_ah_get_ah_flags(attr) & IB_AH_GRH,
	};
	if (!path->has_grh)
		return;
	path->grh = (struct ib_grh){
		.version_tclass_flow = cpu_to_be32(6 << 28 | route->traffic_class << 20 | route->flow_label),
		.next_hdr = GRH_NEXT_HEADER,
		.hop_limit = route->hop_limit,
		.sgid = route->sgid_attr->gid,
		.dgid = route->dgid,
	};
}

static int create_ah(struct ib_ah *ah, struct rdma_ah_init_attr *attr, struct ib_udata *udata)
{
	to_ah(ah)->attr = *attr->ah_attr;
	softib_read_path(&to_ah(ah)->path, attr->ah_attr);
	return 0;
}

/* The MAD layer needs this to match a reply with its request. */
static int query_ah(struct ib_ah *ah, struct rdma_ah_attr *attr)
{
	*attr = to_ah(ah)->attr;
	attr->grh.sgid_attr = NULL;
	return 0;
}

static int destroy_ah(struct ib_ah *ah, u32 flags)
{
	return 0;
}

void softib_address_work(struct softib_work *work, const struct ib_ud_wr *request)
{
	work->path = to_ah(request->ah)->path;
	work->remote_qp = request->remote_qpn;
	work->key = request->remote_qkey;
	work->pkey_index = request->pkey_index;
}

void softib_send_datagram(struct softib_qp *qp, struct softib_work *work)
{
	u16 pkey_index = qp->ib.qp_type == IB_QPT_GSI ? work->pkey_index : qp->attr.pkey_index;
	struct softib_message *packet = softib_new_packet(qp, &work->path, pkey_index, work->length);

	if (!packet || !softib_gather(qp->ib.pd, work, packet->payload)) {
		kvfree(packet);
		softib_complete_send(qp, work, IB_WC_LOC_PROT_ERR);
		return;
	}
	packet->frame.route.destination_qp = work->remote_qp;
	packet->frame.route.largest_packet = work->length;
	packet->frame.transport.key = work->key & CONTROLLED_QKEY ? qp->attr.qkey : work->key;
	packet->frame.transport.solicited = !!(work->flags & IB_SEND_SOLICITED);
	softib_tell_fabric(packet);
	softib_complete_send(qp, work, IB_WC_SUCCESS);
}

/* The index of the P_Key that lets the packet in, or -1. QP0 checks nothing, and QP1 is in every partition. */
static int admit(struct softib_qp *qp, const struct softib_frame *frame)
{
	const u16 *pkeys = softib_state(qp->ib.device, frame->port)->pkeys;
	int index;

	if (qp->ib.qp_type == IB_QPT_SMI)
		return 0;
	if (frame->transport.key != qp->attr.qkey)
		return -1;
	for (index = 0; index < SOFTIB_PKEYS; index++) {
		if ((qp->ib.qp_type == IB_QPT_GSI || index == qp->attr.pkey_index) &&
		    softib_pkeys_match(pkeys[index], frame->route.pkey))
			return index;
	}
	return -1;
}

void softib_receive_datagram(struct softib_qp *qp, struct softib_message *packet)
{
	struct softib_work *work = softib_first(&qp->receives);
	struct softib_frame *frame = &packet->frame;
	int pkey_index = admit(qp, frame);
	bool fits;

	if (!work || pkey_index < 0)
		return;
	fits = softib_scatter(qp->ib.pd, work, 0, frame->transport.grh, sizeof(struct ib_grh)) &&
	       softib_scatter(qp->ib.pd, work, sizeof(struct ib_grh), packet->payload, packet->length);
	work->wc.byte_len = sizeof(struct ib_grh) + packet->length;
	work->wc.wc_flags = frame->transport.has_grh ? IB_WC_GRH : 0;
	work->wc.src_qp = frame->route.source_qp;
	work->wc.slid = frame->route.slid;
	work->wc.sl = frame->route.sl;
	work->wc.pkey_index = pkey_index;
	work->wc.port_num = frame->port;
	work->wc.dlid_path_bits = frame->route.dlid & (BIT(softib_lmc(softib_state(qp->ib.device, frame->port))) - 1);
	softib_complete_receive(qp, work, fits ? IB_WC_SUCCESS : IB_WC_LOC_LEN_ERR, frame->transport.solicited);
}

static struct softib_group *find_group(struct softib_qp *qp, const void *gid, u16 lid)
{
	struct softib_group *group;

	list_for_each_entry(group, &qp->groups, link) {
		if (group->lid == lid && !memcmp(&group->gid, gid, sizeof(group->gid)))
			return group;
	}
	return NULL;
}

bool softib_is_attached(struct softib_qp *qp, struct softib_message *packet)
{
	const struct softib_frame *frame = &packet->frame;

	return frame->route.destination_qp == IB_MULTICAST_QPN && frame->transport.has_grh &&
	       find_group(qp, frame->transport.grh + offsetof(struct ib_grh, dgid), frame->route.dlid);
}

/* Attaching twice is the same as once. */
static int attach_mcast(struct ib_qp *ib, union ib_gid *gid, u16 lid)
{
	struct softib_qp *qp = container_of(ib, struct softib_qp, ib);
	struct softib_group *group = kmalloc(sizeof(*group), GFP_KERNEL);

	if (!group)
		return -ENOMEM;
	*group = (struct softib_group){ .gid = *gid, .lid = lid };
	mutex_lock(&softib_mutex);
	if (find_group(qp, gid, lid))
		kfree(group);
	else
		list_add(&group->link, &qp->groups);
	mutex_unlock(&softib_mutex);
	return 0;
}

static int detach_mcast(struct ib_qp *qp, union ib_gid *gid, u16 lid)
{
	struct softib_group *group;

	mutex_lock(&softib_mutex);
	group = find_group(container_of(qp, struct softib_qp, ib), gid, lid);
	if (group)
		list_del(&group->link);
	mutex_unlock(&softib_mutex);
	if (!group)
		return -EINVAL;
	kfree(group);
	return 0;
}

const struct ib_device_ops softib_datagram_ops = {
	.create_ah = create_ah,
	.create_user_ah = create_ah,
	.query_ah = query_ah,
	.destroy_ah = destroy_ah,
	.attach_mcast = attach_mcast,
	.detach_mcast = detach_mcast,
	INIT_RDMA_OBJ_SIZE(ib_ah, softib_ah, ib),
};
