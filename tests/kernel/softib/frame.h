/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What the module and the fabric program say to each other through /dev/softib. Each read or write is one
 * frame and then its payload. Both run in one guest, so numbers are in its byte order.
 */
#ifndef SOFTIB_FRAME_H
#define SOFTIB_FRAME_H

#include <linux/types.h>

#define SOFTIB_MAX_ADAPTERS 16
#define SOFTIB_MAX_PORTS 2
#define SOFTIB_MAX_PAYLOAD (1 << 20)
#define SOFTIB_PKEYS 128
#define SOFTIB_GUIDS 32

enum softib_kind {
	SOFTIB_PACKET,		/* either way */
	SOFTIB_ADAPTER,		/* to the module, with softib_identity; its ports follow */
	SOFTIB_PORT,		/* to the module, with softib_port_state */
	SOFTIB_REGISTER,	/* to the module: the adapter is complete, so show it to the kernel */
	SOFTIB_CAPABILITIES,	/* to the fabric, with softib_capabilities */
	SOFTIB_MAD,		/* to the fabric: a MAD for the adapter's own agents, which gets one of: */
	SOFTIB_MAD_REPLY,
	SOFTIB_MAD_FOR_HOST,
	SOFTIB_MAD_CONSUMED,
};

/* What a switch or a port would read of a packet's headers. */
struct softib_route {
	__u16 slid;
	__u16 dlid;
	__u16 pkey;
	__u16 sl;
	__u32 source_qp;
	__u32 destination_qp;
	__u32 largest_packet;	/* a reliable message travels whole, but stands for packets of this size */
};

/* The rest of the headers, which the fabric carries unread. */
struct softib_transport {
	__u64 remote_address;
	__u32 operation;
	__u32 psn;
	__u32 key;		/* Q_Key or R_Key */
	__u32 argument;		/* immediate data, the R_Key to invalidate, a read's length, or a status */
	__u8 reliable;
	__u8 solicited;
	__u8 has_grh;
	__u8 grh[40];
};

struct softib_frame {
	__u32 kind;
	__u32 adapter;
	__u32 port;
	__u32 tag;		/* pairs a SOFTIB_MAD with its answer */
	struct softib_route route;
	struct softib_transport transport;
};

struct softib_identity {
	__u64 guid;
	__u32 ports;
	char name[32];
};

struct softib_port_state {
	__u64 guids[SOFTIB_GUIDS];
	__u16 pkeys[SOFTIB_PKEYS];
	__u8 port_info[64];	/* as on the wire */
	__u64 reregistrations;
};

struct softib_capabilities {
	__u32 set;
	__u32 clear;
};

#endif
