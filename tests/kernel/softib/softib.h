/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A soft InfiniBand adapter, for tests only. The module has the verbs; a program behind /dev/softib plays
 * the adapters' firmware, the cables and the switches.
 */
#ifndef SOFTIB_H
#define SOFTIB_H

#include <linux/miscdevice.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#include "frame.h"

#define SOFTIB_MAX_SGE 32

/* Guards adapters, regions, and all of queue pairs but their lists of work. */
extern struct mutex softib_mutex;

struct softib_port {
	struct softib_port_state state;
	struct softib_port_state announced;	/* as of the last events */
};

struct softib_adapter {
	struct ib_device ib;
	u32 number;
	struct softib_identity identity;
	struct work_struct registration;
	bool registered;
	struct softib_port ports[SOFTIB_MAX_PORTS + 1];
};

/* Where the packets of an address handle or a connection go. */
struct softib_path {
	u16 dlid;
	u8 path_bits;
	u8 sl;
	bool has_grh;
	struct ib_grh grh;
};

/* A work request. Once done it moves to a completion queue. */
struct softib_work {
	struct list_head link;
	struct ib_wc wc;
	enum ib_wr_opcode operation;
	int flags;
	u32 argument;
	u32 key;
	u64 remote_address;
	struct softib_path path;
	u32 remote_qp;
	u16 pkey_index;
	int access;
	u32 length;
	int sge_count;
	struct ib_sge sges[];
};

struct softib_qp {
	struct ib_qp ib;
	struct list_head link;
	struct list_head sends;
	struct list_head receives;
	struct list_head groups;
	struct ib_qp_attr attr;
	struct softib_path path;
	bool signals_all;
	/* A connection has one request on the wire at a time. */
	bool awaits_answer;
	unsigned long deadline;
	int retries_left;
};

/* A frame on its way to or from the fabric. */
struct softib_message {
	struct list_head link;
	size_t length;		/* of the payload */
	struct softib_frame frame;
	u8 payload[];
};

static inline struct softib_adapter *to_adapter(struct ib_device *device)
{
	return container_of(device, struct softib_adapter, ib);
}

static inline struct softib_port_state *softib_state(struct ib_device *device, u32 port)
{
	return &to_adapter(device)->ports[port].state;
}

static inline struct ib_port_info *softib_info(struct softib_port_state *state)
{
	return (struct ib_port_info *)state->port_info;
}

static inline u8 softib_lmc(struct softib_port_state *state)
{
	return softib_info(state)->mkeyprot_resv_lmc & 7;
}

/* Two limited members cannot talk. */
static inline bool softib_pkeys_match(u16 one, u16 other)
{
	return (one & 0x7fff) && (one & 0x7fff) == (other & 0x7fff) && ((one | other) & 0x8000);
}

/* adapter.c */
int softib_configure(struct softib_message *message);
struct softib_adapter *softib_find_adapter(u32 number, u32 port);
void softib_remove_adapters(void);

/* channel.c */
extern struct miscdevice softib_channel;
extern struct workqueue_struct *softib_registrations;
struct softib_message *softib_new_message(enum softib_kind kind, struct ib_device *device, u32 port,
					  size_t length);
void softib_tell_fabric(struct softib_message *message);
struct softib_message *softib_ask_fabric(struct softib_message *question);

/* queues.c */
extern const struct ib_device_ops softib_queue_ops;
void softib_receive(struct softib_message *packet);
void softib_run_queues_soon(void);
void softib_stop_queues(void);
struct softib_work *softib_first(struct list_head *queue);
void softib_complete_send(struct softib_qp *qp, struct softib_work *work, enum ib_wc_status status);
void softib_complete_receive(struct softib_qp *qp, struct softib_work *work, enum ib_wc_status status,
			     bool solicited);
struct softib_message *softib_new_packet(struct softib_qp *qp, const struct softib_path *path,
					 u16 pkey_index, size_t length);

/* datagram.c */
extern const struct ib_device_ops softib_datagram_ops;
void softib_read_path(struct softib_path *path, const struct rdma_ah_attr *attr);
void softib_address_work(struct softib_work *work, const struct ib_ud_wr *request);
void softib_send_datagram(struct softib_qp *qp, struct softib_work *work);
void softib_receive_datagram(struct softib_qp *qp, struct softib_message *packet);
bool softib_is_attached(struct softib_qp *qp, struct softib_message *packet);

/* reliable.c */
void softib_send_reliably(struct softib_qp *qp, struct softib_work *work);
void softib_receive_reliably(struct softib_qp *qp, struct softib_message *packet);

/* memory.c: each returns false if a key, a bound or an access right forbids it. */
extern const struct ib_device_ops softib_memory_ops;
bool softib_access(struct ib_pd *pd, u32 key, u64 address, void *buffer, size_t length, int access);
bool softib_gather(struct ib_pd *pd, struct softib_work *work, void *buffer);
bool softib_scatter(struct ib_pd *pd, struct softib_work *work, size_t offset, void *buffer, size_t length);
bool softib_validate(struct ib_pd *pd, u32 key, int access);
bool softib_invalidate(struct ib_pd *pd, u32 key);

#endif
