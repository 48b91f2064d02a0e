// SPDX-License-Identifier: GPL-2.0-only
/* /dev/softib. The adapters exist for as long as the fabric program holds it open. */
#include <linux/module.h>
#include <linux/poll.h>

#include "softib.h"

DEFINE_MUTEX(softib_mutex);
struct workqueue_struct *softib_registrations;

struct question {
	struct list_head link;
	u32 tag;
	struct softib_message *answer;
	struct completion answered;
};

static DEFINE_MUTEX(channel_mutex);
static DECLARE_WAIT_QUEUE_HEAD(readers);
static LIST_HEAD(outbox);
static LIST_HEAD(questions);
static bool connected;
static atomic_t users;
static u32 last_tag;

static struct softib_message *allocate(size_t length)
{
	struct softib_message *message = kvzalloc(struct_size(message, payload, length), GFP_KERNEL);

	if (message)
		message->length = length;
	return message;
}

struct softib_message *softib_new_message(enum softib_kind kind, struct ib_device *device, u32 port,
					  size_t length)
{
	struct softib_message *message = allocate(length);

	if (message) {
		message->frame.kind = kind;
		message->frame.adapter = to_adapter(device)->number;
		message->frame.port = port;
	}
	return message;
}

static bool post(struct softib_message *message, struct question *question)
{
	bool posted;

	mutex_lock(&channel_mutex);
	posted = connected;
	if (posted && question) {
		message->frame.tag = question->tag = ++last_tag;
		list_add_tail(&question->link, &questions);
	}
	if (posted)
		list_add_tail(&message->link, &outbox);
	else
		kvfree(message);
	mutex_unlock(&channel_mutex);
	wake_up(&readers);
	return posted;
}

void softib_tell_fabric(struct softib_message *message)
{
	post(message, NULL);
}

/* Waits for the answer, as a driver waits for its firmware. NULL if the fabric has gone. */
struct softib_message *softib_ask_fabric(struct softib_message *message)
{
	struct question question = {};

	init_completion(&question.answered);
	if (post(message, &question))
		wait_for_completion(&question.answered);
	return question.answer;
}

static void settle(struct question *question, struct softib_message *answer)
{
	list_del(&question->link);
	question->answer = answer;
	complete(&question->answered);
}

static bool hand_over_answer(struct softib_message *answer)
{
	struct question *question;
	bool awaited = false;

	mutex_lock(&channel_mutex);
	list_for_each_entry(question, &questions, link) {
		awaited = question->tag == answer->frame.tag;
		if (awaited) {
			settle(question, answer);
			break;
		}
	}
	mutex_unlock(&channel_mutex);
	return awaited;
}

static ssize_t channel_write(struct file *file, const char __user *bytes, size_t size, loff_t *position)
{
	struct softib_message *message;
	int error = 0;

	if (size < sizeof(message->frame) || size > sizeof(message->frame) + SOFTIB_MAX_PAYLOAD)
		return -EINVAL;
	message = allocate(size - sizeof(message->frame));
	if (!message)
		return -ENOMEM;

	if (copy_from_user(&message->frame, bytes, sizeof(message->frame)) ||
	    copy_from_user(message->payload, bytes + sizeof(message->frame), message->length))
		error = -EFAULT;
	else if (message->frame.kind == SOFTIB_PACKET)
		softib_receive(message);
	else if (message->frame.kind < SOFTIB_MAD_REPLY)
		error = softib_configure(message);
	else if (hand_over_answer(message))
		return size;
	else
		error = -ENOENT;
	kvfree(message);
	return error ?: size;
}

/* Never blocks. */
static ssize_t channel_read(struct file *file, char __user *bytes, size_t room, loff_t *position)
{
	struct softib_message *message;
	ssize_t result;

	mutex_lock(&channel_mutex);
	message = list_first_entry_or_null(&outbox, struct softib_message, link);
	if (message)
		list_del(&message->link);
	mutex_unlock(&channel_mutex);
	if (!message)
		return -EAGAIN;

	result = sizeof(message->frame) + message->length;
	if (result > room)
		result = -EMSGSIZE;
	else if (copy_to_user(bytes, &message->frame, sizeof(message->frame)) ||
		 copy_to_user(bytes + sizeof(message->frame), message->payload, message->length))
		result = -EFAULT;
	kvfree(message);
	return result;
}

static __poll_t channel_poll(struct file *file, poll_table *table)
{
	poll_wait(file, &readers, table);
	return list_empty_careful(&outbox) ? 0 : EPOLLIN;
}

static int channel_open(struct inode *inode, struct file *file)
{
	if (atomic_cmpxchg(&users, 0, 1))
		return -EBUSY;
	mutex_lock(&channel_mutex);
	connected = true;
	mutex_unlock(&channel_mutex);
	return 0;
}

static int channel_release(struct inode *inode, struct file *file)
{
	struct softib_message *message, *next;

	mutex_lock(&channel_mutex);
	connected = false;
	while (!list_empty(&questions))
		settle(list_first_entry(&questions, struct question, link), NULL);
	list_for_each_entry_safe(message, next, &outbox, link)
		kvfree(message);
	INIT_LIST_HEAD(&outbox);
	mutex_unlock(&channel_mutex);

	softib_remove_adapters();
	atomic_set(&users, 0);
	return 0;
}

static const struct file_operations channel_operations = {
	.owner = THIS_MODULE,
	.open = channel_open,
	.release = channel_release,
	.read = channel_read,
	.write = channel_write,
	.poll = channel_poll,
};

struct miscdevice softib_channel = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "softib",
	.fops = &channel_operations,
};

static int __init softib_load(void)
{
	int error;

	softib_registrations = alloc_ordered_workqueue("softib", 0);
	if (!softib_registrations)
		return -ENOMEM;
	error = misc_register(&softib_channel);
	if (error)
		destroy_workqueue(softib_registrations);
	return error;
}

static void __exit softib_unload(void)
{
	misc_deregister(&softib_channel);
	softib_stop_queues();
	destroy_workqueue(softib_registrations);
}

module_init(softib_load);
module_exit(softib_unload);
MODULE_DESCRIPTION("Soft InfiniBand adapter for ibsmd's tests");
MODULE_LICENSE("GPL");
