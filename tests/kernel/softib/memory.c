// SPDX-License-Identifier: GPL-2.0-only
/* Protection domains and memory regions. The adapter has no DMA, so a bus address is a kernel pointer. */
#include <rdma/ib_umem.h>

#include "softib.h"

struct softib_pd {
	struct ib_pd ib;
};

struct softib_region {
	struct ib_mr ib;
	struct ib_umem *user_memory;
	bool is_all_memory;
	bool valid;
	u32 key;
	int access;
	u32 capacity;
	u32 page_count;
	u8 *pages[];
};

/* By key, less its low byte, which is the owner's to change. */
static DEFINE_XARRAY_ALLOC1(regions);

static struct softib_region *to_region(struct ib_mr *mr)
{
	return container_of(mr, struct softib_region, ib);
}

static struct softib_region *find(struct ib_pd *pd, u32 key)
{
	struct softib_region *region = xa_load(&regions, key >> 8);

	return region && region->ib.pd == pd ? region : NULL;
}

/* With no access rights it reads for the local side. */
bool softib_access(struct ib_pd *pd, u32 key, u64 address, void *buffer, size_t length, int access)
{
	bool writes = access & (IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE);
	struct softib_region *region = find(pd, key);

	if (!length)
		return true;
	if (!region || !region->valid || region->key != key || (region->access & access) != access)
		return false;
	if (!region->is_all_memory) {
		address -= region->ib.iova;
		if (address > region->ib.length || length > region->ib.length - address)
			return false;
		address += offset_in_page(region->ib.iova);
	}
	while (length) {
		size_t part = min(length, PAGE_SIZE - offset_in_page(address));
		u8 *memory = region->is_all_memory ? (u8 *)address :
						     region->pages[address / PAGE_SIZE] + offset_in_page(address);

		memcpy(writes ? memory : buffer, writes ? buffer : memory, part);
		address += part;
		buffer += part;
		length -= part;
	}
	return true;
}

static bool walk(struct ib_pd *pd, struct softib_work *work, size_t offset, void *buffer, size_t length,
		 int access)
{
	struct ib_sge *sge;

	for (sge = work->sges; sge < work->sges + work->sge_count; sge++) {
		size_t skipped = min_t(size_t, offset, sge->length);
		size_t part = min(length, sge->length - skipped);

		if (!softib_access(pd, sge->lkey, sge->addr + skipped, buffer, part, access))
			return false;
		offset -= skipped;
		buffer += part;
		length -= part;
	}
	return !length;
}

bool softib_gather(struct ib_pd *pd, struct softib_work *work, void *buffer)
{
	return walk(pd, work, 0, buffer, work->length, 0);
}

bool softib_scatter(struct ib_pd *pd, struct softib_work *work, size_t offset, void *buffer, size_t length)
{
	return walk(pd, work, offset, buffer, length, IB_ACCESS_LOCAL_WRITE);
}

bool softib_validate(struct ib_pd *pd, u32 key, int access)
{
	struct softib_region *region = find(pd, key);

	if (region) {
		region->key = key;
		region->access = access;
		region->valid = true;
	}
	return region;
}

bool softib_invalidate(struct ib_pd *pd, u32 key)
{
	struct softib_region *region = find(pd, key);

	if (region)
		region->valid = false;
	return region;
}

static struct softib_region *new_region(struct ib_pd *pd, u32 capacity, int access)
{
	struct softib_region *region = kvzalloc(struct_size(region, pages, capacity), GFP_KERNEL);
	u32 index;

	if (!region || xa_alloc(&regions, &index, region, XA_LIMIT(1, 0xffffff), GFP_KERNEL)) {
		kvfree(region);
		return NULL;
	}
	region->ib.pd = pd;
	region->key = region->ib.lkey = region->ib.rkey = index << 8;
	region->capacity = capacity;
	region->access = access;
	return region;
}

static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	struct softib_region *region = new_region(pd, 0, access);

	if (!region)
		return ERR_PTR(-ENOMEM);
	region->is_all_memory = region->valid = true;
	return &region->ib;
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
				 struct ib_udata *udata)
{
	struct ib_umem *memory = ib_umem_get(pd->device, start, length, access);
	struct softib_region *region;
	struct sg_page_iter page;

	if (IS_ERR(memory))
		return ERR_CAST(memory);
	region = new_region(pd, ib_umem_num_pages(memory), access);
	if (!region) {
		ib_umem_release(memory);
		return ERR_PTR(-ENOMEM);
	}
	for_each_sgtable_page(&memory->sgt_append.sgt, &page, 0)
		region->pages[region->page_count++] = page_address(sg_page_iter_page(&page));
	region->user_memory = memory;
	region->ib.iova = iova;
	region->ib.length = length;
	region->valid = true;
	return &region->ib;
}

static struct ib_mr *alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 pages)
{
	struct softib_region *region;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	region = new_region(pd, pages, 0);
	return region ? &region->ib : ERR_PTR(-ENOMEM);
}

static int add_page(struct ib_mr *mr, u64 address)
{
	struct softib_region *region = to_region(mr);

	if (region->page_count == region->capacity)
		return -ENOMEM;
	region->pages[region->page_count++] = (u8 *)address;
	return 0;
}

static int map_mr_sg(struct ib_mr *mr, struct scatterlist *list, int count, unsigned int *offset)
{
	to_region(mr)->page_count = 0;
	return ib_sg_to_pages(mr, list, count, offset, add_page);
}

static int dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	struct softib_region *region = to_region(mr);

	mutex_lock(&softib_mutex);
	xa_erase(&regions, region->key >> 8);
	mutex_unlock(&softib_mutex);
	ib_umem_release(region->user_memory);
	kvfree(region);
	return 0;
}

/* A domain is only an identity, which the core allocates. */
static int accept_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

const struct ib_device_ops softib_memory_ops = {
	.alloc_pd = accept_pd,
	.dealloc_pd = accept_pd,
	.get_dma_mr = get_dma_mr,
	.reg_user_mr = reg_user_mr,
	.alloc_mr = alloc_mr,
	.map_mr_sg = map_mr_sg,
	.dereg_mr = dereg_mr,
	INIT_RDMA_OBJ_SIZE(ib_pd, softib_pd, ib),
};
