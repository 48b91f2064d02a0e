// SPDX-License-Identifier: GPL-2.0-only
/* Queue pairs and completion queues. Posting only queues work; one work item carries all of it out. */
#include "softib.h"

struct softib_cq {
	struct ib_cq ib;
	struct list_head completions;
	enum ib_cq_notify_flags armed;
};

/* Guards the lists of work and the arming of completion queues, which verbs touch from any context. */
static DEFINE_SPINLOCK(work_lock);
static LIST_HEAD(queue_pairs);
static u32 last_qp_number = 1;

static void run_queues(struct work_struct *unused);
static DECLARE_DELAYED_WORK(runner, run_queues);

static struct softib_cq *to_cq(struct ib_cq *cq)
{
	return container_of(cq, struct softib_cq, ib);
}

static struct softib_qp *to_qp(struct ib_qp *qp)
{
	return container_of(qp, struct softib_qp, ib);
}

static int create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *attr, struct ib_udata *udata)
{
	INIT_LIST_HEAD(&to_cq(cq)->completions);
	cq->cqe = attr->cqe;
	return attr->flags ? -EOPNOTSUPP : 0;
}

/* It is empty, because each queue pair takes its completions with it. */
static int destroy_cq(struct ib_cq *cq, struct ib_udata *udata)
{
	return 0;
}

static int resize_cq(struct ib_cq *cq, int size, struct ib_udata *udata)
{
	cq->cqe = size;
	return 0;
}

static int poll_cq(struct ib_cq *cq, int room, struct ib_wc *into)
{
	struct softib_work *work, *next;
	unsigned long flags;
	int count = 0;

	spin_lock_irqsave(&work_lock, flags);
	list_for_each_entry_safe(work, next, &to_cq(cq)->completions, link) {
		if (count == room)
			break;
		into[count++] = work->wc;
		list_del(&work->link);
		kfree(work);
	}
	spin_unlock_irqrestore(&work_lock, flags);
	return count;
}

static int req_notify_cq(struct ib_cq *cq, enum ib_cq_notify_flags wanted)
{
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&work_lock, flags);
	to_cq(cq)->armed |= wanted & IB_CQ_SOLICITED_MASK;
	missed = !list_empty(&to_cq(cq)->completions);
	spin_unlock_irqrestore(&work_lock, flags);
	return missed && (wanted & IB_CQ_REPORT_MISSED_EVENTS);
}

static void report(struct softib_cq *cq, struct softib_work *work, enum ib_wc_status status, bool solicited)
{
	bool notifies;

	work->wc.status = status;
	spin_lock_irq(&work_lock);
	list_move_tail(&work->link, &cq->completions);
	notifies = (cq->armed & IB_CQ_NEXT_COMP) || (cq->armed && (solicited || status != IB_WC_SUCCESS));
	if (notifies)
		cq->armed = 0;
	spin_unlock_irq(&work_lock);
	if (!notifies || !cq->ib.comp_handler)
		return;
	/* Handlers expect an interrupt, after which the soft interrupts that they raise are run. */
	local_bh_disable();
	cq->ib.comp_handler(&cq->ib, cq->ib.cq_context);
	local_bh_enable();
}

void softib_complete_send(struct softib_qp *qp, struct softib_work *work, enum ib_wc_status status)
{
	if (status != IB_WC_SUCCESS || qp->signals_all || (work->flags & IB_SEND_SIGNALED)) {
		report(to_cq(qp->ib.send_cq), work, status, false);
		return;
	}
	spin_lock_irq(&work_lock);
	list_del(&work->link);
	spin_unlock_irq(&work_lock);
	kfree(work);
}

void softib_complete_receive(struct softib_qp *qp, struct softib_work *work, enum ib_wc_status status,
			     bool solicited)
{
	report(to_cq(qp->ib.recv_cq), work, status, solicited);
}

struct softib_work *softib_first(struct list_head *queue)
{
	struct softib_work *work;

	spin_lock_irq(&work_lock);
	work = list_first_entry_or_null(queue, struct softib_work, link);
	spin_unlock_irq(&work_lock);
	return work;
}

static void flush(struct softib_qp *qp)
{
	struct softib_work *work;

	qp->awaits_answer = false;
	while ((work = softib_first(&qp->sends)))
		softib_complete_send(qp, work, IB_WC_WR_FLUSH_ERR);
	while ((work = softib_first(&qp->receives)))
		softib_complete_receive(qp, work, IB_WC_WR_FLUSH_ERR, false);
}

static void run_queue(struct softib_qp *qp)
{
	struct softib_work *work;

	while (qp->attr.qp_state == IB_QPS_RTS && (work = softib_first(&qp->sends))) {
		if (qp->ib.qp_type != IB_QPT_RC)
			softib_send_datagram(qp, work);
		else if (!qp->awaits_answer || time_after_eq(jiffies, qp->deadline))
			softib_send_reliably(qp, work);
		else
			break;
	}
	if (qp->attr.qp_state == IB_QPS_ERR)
		flush(qp);
}

static void run_queues(struct work_struct *unused)
{
	long delay = MAX_JIFFY_OFFSET;
	struct softib_qp *qp;

	mutex_lock(&softib_mutex);
	list_for_each_entry(qp, &queue_pairs, link) {
		run_queue(qp);
		if (qp->awaits_answer)
			delay = min(delay, max((long)(qp->deadline - jiffies), 1L));
	}
	mutex_unlock(&softib_mutex);
	if (delay != MAX_JIFFY_OFFSET)
		queue_delayed_work(system_highpri_wq, &runner, delay);
}

void softib_run_queues_soon(void)
{
	mod_delayed_work(system_highpri_wq, &runner, 0);
}

void softib_stop_queues(void)
{
	cancel_delayed_work_sync(&runner);
}

struct softib_message *softib_new_packet(struct softib_qp *qp, const struct softib_path *path,
					 u16 pkey_index, size_t length)
{
	struct softib_message *packet = softib_new_message(SOFTIB_PACKET, qp->ib.device, qp->attr.port_num, length);
	struct softib_port_state *port = softib_state(qp->ib.device, qp->attr.port_num);

	if (!packet)
		return NULL;
	packet->frame.route = (struct softib_route){
		.slid = be16_to_cpu(softib_info(port)->lid) | (path->path_bits & (BIT(softib_lmc(port)) - 1)),
		.dlid = path->dlid,
		.pkey = pkey_index < SOFTIB_PKEYS ? port->pkeys[pkey_index] : 0,
		.sl = path->sl,
		.source_qp = qp->ib.qp_num,
	};
	packet->frame.transport.has_grh = path->has_grh;
	memcpy(packet->frame.transport.grh, &path->grh, sizeof(path->grh));
	return packet;
}

void softib_receive(struct softib_message *packet)
{
	const struct softib_frame *frame = &packet->frame;
	struct softib_adapter *adapter;
	struct softib_qp *qp;

	mutex_lock(&softib_mutex);
	adapter = softib_find_adapter(frame->adapter, frame->port);
	list_for_each_entry(qp, &queue_pairs, link) {
		if (to_adapter(qp->ib.device) != adapter || qp->attr.port_num != frame->port ||
		    (qp->attr.qp_state != IB_QPS_RTR && qp->attr.qp_state != IB_QPS_RTS) ||
		    (qp->ib.qp_type == IB_QPT_RC) != frame->transport.reliable)
			continue;
		if (qp->ib.qp_num != frame->route.destination_qp && !softib_is_attached(qp, packet))
			continue;
		if (frame->transport.reliable)
			softib_receive_reliably(qp, packet);
		else
			softib_receive_datagram(qp, packet);
	}
	mutex_unlock(&softib_mutex);
}

static struct softib_work *new_work(struct ib_qp *qp, u64 id, const struct ib_sge *sges, int count)
{
	struct softib_work *work = NULL;
	u64 length = 0;
	int index;

	for (index = 0; index < count; index++)
		length += sges[index].length;
	if (count <= SOFTIB_MAX_SGE && length <= U32_MAX && to_qp(qp)->attr.qp_state != IB_QPS_RESET)
		work = kzalloc(struct_size(work, sges, count), GFP_ATOMIC);
	if (!work)
		return NULL;
	work->wc = (struct ib_wc){ .wr_id = id, .qp = qp, .opcode = IB_WC_RECV };
	work->length = length;
	work->sge_count = count;
	memcpy(work->sges, sges, count * sizeof(*sges));
	return work;
}

static void append(struct list_head *queue, struct softib_work *work)
{
	unsigned long flags;

	spin_lock_irqsave(&work_lock, flags);
	list_add_tail(&work->link, queue);
	spin_unlock_irqrestore(&work_lock, flags);
}

/* False if the adapter has no such operation. */
static bool describe(struct softib_work *work, const struct ib_send_wr *request, enum ib_qp_type type)
{
	work->operation = request->opcode;
	work->flags = request->send_flags;
	work->argument = request->ex.invalidate_rkey;
	work->wc.opcode = IB_WC_SEND;
	work->wc.byte_len = work->length;
	if (work->length > SOFTIB_MAX_PAYLOAD)
		return false;
	if (type != IB_QPT_RC) {
		softib_address_work(work, ud_wr(request));
		return request->opcode == IB_WR_SEND;
	}
	switch (request->opcode) {
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_INV:
		return true;
	case IB_WR_RDMA_READ:
	case IB_WR_RDMA_WRITE:
		work->wc.opcode = request->opcode == IB_WR_RDMA_READ ? IB_WC_RDMA_READ : IB_WC_RDMA_WRITE;
		work->remote_address = rdma_wr(request)->remote_addr;
		work->key = rdma_wr(request)->rkey;
		return true;
	case IB_WR_REG_MR:
		work->wc.opcode = IB_WC_REG_MR;
		work->key = reg_wr(request)->key;
		work->access = reg_wr(request)->access;
		return true;
	case IB_WR_LOCAL_INV:
		work->wc.opcode = IB_WC_LOCAL_INV;
		return true;
	default:
		return false;
	}
}

static int post_send(struct ib_qp *qp, const struct ib_send_wr *request, const struct ib_send_wr **refused)
{
	for (; request; request = request->next) {
		struct softib_work *work = new_work(qp, request->wr_id, request->sg_list, request->num_sge);

		if (!work || !describe(work, request, qp->qp_type)) {
			kfree(work);
			*refused = request;
			break;
		}
		append(&to_qp(qp)->sends, work);
	}
	softib_run_queues_soon();
	return request ? -EINVAL : 0;
}

static int post_recv(struct ib_qp *qp, const struct ib_recv_wr *request, const struct ib_recv_wr **refused)
{
	for (; request; request = request->next) {
		struct softib_work *work = new_work(qp, request->wr_id, request->sg_list, request->num_sge);

		if (!work) {
			*refused = request;
			break;
		}
		append(&to_qp(qp)->receives, work);
	}
	if (to_qp(qp)->attr.qp_state == IB_QPS_ERR)
		softib_run_queues_soon();
	return request ? -EINVAL : 0;
}

static int create_qp(struct ib_qp *ib, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	bool is_special = attr->qp_type == IB_QPT_SMI || attr->qp_type == IB_QPT_GSI;
	struct softib_qp *qp = to_qp(ib);

	if (attr->create_flags || attr->srq || !(is_special || attr->qp_type == IB_QPT_UD || attr->qp_type == IB_QPT_RC))
		return -EOPNOTSUPP;
	INIT_LIST_HEAD(&qp->sends);
	INIT_LIST_HEAD(&qp->receives);
	INIT_LIST_HEAD(&qp->groups);
	attr->cap.max_inline_data = 0;
	qp->attr.cap = attr->cap;
	qp->attr.port_num = is_special ? attr->port_num : 1;
	qp->signals_all = attr->sq_sig_type == IB_SIGNAL_ALL_WR;

	mutex_lock(&softib_mutex);
	ib->qp_num = is_special ? attr->qp_type == IB_QPT_GSI : ++last_qp_number;
	list_add_tail(&qp->link, &queue_pairs);
	mutex_unlock(&softib_mutex);
	return 0;
}

static void discard_work(struct softib_qp *qp)
{
	struct list_head *queues[] = { &qp->sends, &qp->receives, &to_cq(qp->ib.send_cq)->completions,
				       &to_cq(qp->ib.recv_cq)->completions };
	struct softib_work *work, *next;
	int index;

	qp->awaits_answer = false;
	spin_lock_irq(&work_lock);
	for (index = 0; index < ARRAY_SIZE(queues); index++) {
		list_for_each_entry_safe(work, next, queues[index], link) {
			if (work->wc.qp != &qp->ib)
				continue;
			list_del(&work->link);
			kfree(work);
		}
	}
	spin_unlock_irq(&work_lock);
}

static int modify_qp(struct ib_qp *ib, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct softib_qp *qp = to_qp(ib);
	enum ib_qp_state next;

	mutex_lock(&softib_mutex);
	next = mask & IB_QP_STATE ? attr->qp_state : qp->attr.qp_state;
	if (!ib_modify_qp_is_ok(qp->attr.qp_state, next, ib->qp_type, mask) ||
	    ((mask & IB_QP_PKEY_INDEX) && attr->pkey_index >= SOFTIB_PKEYS)) {
		mutex_unlock(&softib_mutex);
		return -EINVAL;
	}
#define TAKE(bit, field) (qp->attr.field = mask & (bit) ? attr->field : qp->attr.field)
	TAKE(IB_QP_STATE, qp_state);
	TAKE(IB_QP_PORT, port_num);
	TAKE(IB_QP_PKEY_INDEX, pkey_index);
	TAKE(IB_QP_QKEY, qkey);
	TAKE(IB_QP_ACCESS_FLAGS, qp_access_flags);
	TAKE(IB_QP_PATH_MTU, path_mtu);
	TAKE(IB_QP_DEST_QPN, dest_qp_num);
	TAKE(IB_QP_RQ_PSN, rq_psn);
	TAKE(IB_QP_SQ_PSN, sq_psn);
	TAKE(IB_QP_TIMEOUT, timeout);
	TAKE(IB_QP_RETRY_CNT, retry_cnt);
#undef TAKE
	if (mask & IB_QP_AV)
		softib_read_path(&qp->path, &attr->ah_attr);
	if (next == IB_QPS_RESET)
		discard_work(qp);
	mutex_unlock(&softib_mutex);
	softib_run_queues_soon();
	return 0;
}

static int query_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_qp_init_attr *initial)
{
	*attr = to_qp(qp)->attr;
	attr->cur_qp_state = attr->qp_state;
	*initial = (struct ib_qp_init_attr){ .qp_type = qp->qp_type, .cap = attr->cap };
	return 0;
}

static int destroy_qp(struct ib_qp *qp, struct ib_udata *udata)
{
	mutex_lock(&softib_mutex);
	list_del(&to_qp(qp)->link);
	discard_work(to_qp(qp));
	mutex_unlock(&softib_mutex);
	return 0;
}

const struct ib_device_ops softib_queue_ops = {
	.create_cq = create_cq,
	.destroy_cq = destroy_cq,
	.resize_cq = resize_cq,
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,
	.create_qp = create_qp,
	.modify_qp = modify_qp,
	.query_qp = query_qp,
	.destroy_qp = destroy_qp,
	.post_send = post_send,
	.post_recv = post_recv,
	INIT_RDMA_OBJ_SIZE(ib_cq, softib_cq, ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, softib_qp, ib),
};
