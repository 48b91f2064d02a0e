// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reliable connections. A message travels whole and is answered before the next leaves. It takes the LID,
 * P_Key, SL, MTU and timeout that the connection got from the SA, so a wrong path breaks the connection.
 */
#include "softib.h"

#define PSN_MASK 0xffffff
/* Beside the operations of work requests. The argument is an ib_wc_status. */
#define ANSWER 0x100
#define RECEIVER_NOT_READY IB_WC_RNR_RETRY_EXC_ERR
#define NOT_READY_PAUSE msecs_to_jiffies(10)

static struct softib_message *new_packet(struct softib_qp *qp, u32 operation, u32 psn, size_t length)
{
	struct softib_message *packet = softib_new_packet(qp, &qp->path, qp->attr.pkey_index, length);

	if (packet) {
		packet->frame.route.destination_qp = qp->attr.dest_qp_num;
		packet->frame.route.largest_packet = min_t(size_t, length, ib_mtu_enum_to_int(qp->attr.path_mtu));
		packet->frame.transport.reliable = true;
		packet->frame.transport.operation = operation;
		packet->frame.transport.psn = psn & PSN_MASK;
	}
	return packet;
}

static void finish(struct softib_qp *qp, struct softib_work *work, enum ib_wc_status status)
{
	qp->awaits_answer = false;
	if (status != IB_WC_SUCCESS)
		qp->attr.qp_state = IB_QPS_ERR;
	softib_complete_send(qp, work, status);
}

static unsigned long ack_timeout(struct softib_qp *qp)
{
	/* 0 is for ever. */
	return nsecs_to_jiffies(4096ULL << (qp->attr.timeout ?: 31)) + 1;
}

static void transmit(struct softib_qp *qp, struct softib_work *work)
{
	bool reads = work->operation == IB_WR_RDMA_READ;
	struct softib_message *packet = new_packet(qp, work->operation, qp->attr.sq_psn, reads ? 0 : work->length);

	if (!packet || (!reads && !softib_gather(qp->ib.pd, work, packet->payload))) {
		kvfree(packet);
		finish(qp, work, IB_WC_LOC_PROT_ERR);
		return;
	}
	packet->frame.transport.remote_address = work->remote_address;
	packet->frame.transport.key = work->key;
	packet->frame.transport.argument = reads ? work->length : work->argument;
	packet->frame.transport.solicited = !!(work->flags & IB_SEND_SOLICITED);
	softib_tell_fabric(packet);
	qp->awaits_answer = true;
	qp->deadline = jiffies + ack_timeout(qp);
}

/* Starts the first work request, or repeats it after its deadline. */
void softib_send_reliably(struct softib_qp *qp, struct softib_work *work)
{
	if (!qp->awaits_answer)
		qp->retries_left = qp->attr.retry_cnt;

	if (work->operation == IB_WR_REG_MR)
		finish(qp, work, softib_validate(qp->ib.pd, work->key, work->access) ? IB_WC_SUCCESS : IB_WC_MW_BIND_ERR);
	else if (work->operation == IB_WR_LOCAL_INV)
		finish(qp, work, softib_invalidate(qp->ib.pd, work->argument) ? IB_WC_SUCCESS : IB_WC_MW_BIND_ERR);
	else if (qp->awaits_answer && qp->retries_left-- == 0)
		finish(qp, work, IB_WC_RETRY_EXC_ERR);
	else
		transmit(qp, work);
}

static void take_answer(struct softib_qp *qp, struct softib_message *answer)
{
	enum ib_wc_status status = answer->frame.transport.argument;
	struct softib_work *work = softib_first(&qp->sends);

	if (!qp->awaits_answer || answer->frame.transport.psn != (qp->attr.sq_psn & PSN_MASK))
		return;
	if (status == RECEIVER_NOT_READY) {
		qp->retries_left = qp->attr.retry_cnt + 1;
		qp->deadline = jiffies + NOT_READY_PAUSE;
	} else {
		if (status == IB_WC_SUCCESS && !softib_scatter(qp->ib.pd, work, 0, answer->payload, answer->length))
			status = IB_WC_LOC_PROT_ERR;
		qp->attr.sq_psn++;
		finish(qp, work, status);
	}
	softib_run_queues_soon();
}

static enum ib_wc_status take_send(struct softib_qp *qp, struct softib_message *request)
{
	const struct softib_transport *header = &request->frame.transport;
	struct softib_work *work = softib_first(&qp->receives);
	bool good;

	if (!work)
		return RECEIVER_NOT_READY;
	good = softib_scatter(qp->ib.pd, work, 0, request->payload, request->length);
	if (header->operation == IB_WR_SEND_WITH_INV) {
		good = good && softib_invalidate(qp->ib.pd, header->argument);
		work->wc.wc_flags = IB_WC_WITH_INVALIDATE;
		work->wc.ex.invalidate_rkey = header->argument;
	}
	work->wc.byte_len = request->length;
	softib_complete_receive(qp, work, good ? IB_WC_SUCCESS : IB_WC_LOC_LEN_ERR, header->solicited);
	return good ? IB_WC_SUCCESS : IB_WC_REM_INV_REQ_ERR;
}

static enum ib_wc_status take_rdma(struct softib_qp *qp, const struct softib_transport *header,
				   struct softib_message *data, int access)
{
	if ((qp->attr.qp_access_flags & access) &&
	    softib_access(qp->ib.pd, header->key, header->remote_address, data->payload, data->length, access))
		return IB_WC_SUCCESS;
	return IB_WC_REM_ACCESS_ERR;
}

static void take_request(struct softib_qp *qp, struct softib_message *request)
{
	const struct softib_transport *header = &request->frame.transport;
	bool is_new = header->psn == (qp->attr.rq_psn & PSN_MASK);
	bool reads = header->operation == IB_WR_RDMA_READ;
	enum ib_wc_status status = IB_WC_SUCCESS;
	struct softib_message *answer;

	if (!is_new && header->psn != ((qp->attr.rq_psn - 1) & PSN_MASK))
		return;
	answer = new_packet(qp, ANSWER, header->psn, reads ? header->argument : 0);
	if (!answer)
		return;
	if (reads)
		status = take_rdma(qp, header, answer, IB_ACCESS_REMOTE_READ);
	else if (is_new && header->operation == IB_WR_RDMA_WRITE)
		status = take_rdma(qp, header, request, IB_ACCESS_REMOTE_WRITE);
	else if (is_new)
		status = take_send(qp, request);

	if (is_new && status == IB_WC_SUCCESS)
		qp->attr.rq_psn++;
	answer->frame.transport.argument = status;
	softib_tell_fabric(answer);
}

void softib_receive_reliably(struct softib_qp *qp, struct softib_message *packet)
{
	const struct softib_frame *frame = &packet->frame;

	if (frame->route.slid != qp->path.dlid ||
	    !softib_pkeys_match(softib_state(qp->ib.device, frame->port)->pkeys[qp->attr.pkey_index], frame->route.pkey))
		return;
	if (frame->transport.operation == ANSWER)
		take_answer(qp, packet);
	else
		take_request(qp, packet);
}
