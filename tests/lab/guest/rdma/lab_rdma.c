// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Give each e1000e an RDMA device below its PCI function, as a RoCE driver does. Soft-RoCE cannot, as its devices are
 * under /sys/devices/virtual. This carries no traffic. The sysfs files, uverbs and the GID table are the RDMA core's.
 */
#include <linux/module.h>
#include <linux/pci.h>
#include <rdma/ib_verbs.h>

#define E1000E 0x10d3
#define GID_ENTRIES 8

struct lab_device {
	struct ib_device ib;
};

static struct ib_device *by_bus[256];

static int skip = -1;

static struct net_device *netdev_of(struct ib_device *device)
{
	return dev_get_drvdata(device->dev.parent);
}

static int query_device(struct ib_device *device, struct ib_device_attr *attr, struct ib_udata *udata)
{
	return 0;
}

static int query_port(struct ib_device *device, u32 port, struct ib_port_attr *attr)
{
	bool up = netif_running(netdev_of(device)) && netif_carrier_ok(netdev_of(device));

	attr->state = up ? IB_PORT_ACTIVE : IB_PORT_DOWN;
	attr->phys_state = up ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_DISABLED;
	attr->gid_tbl_len = GID_ENTRIES;
	attr->active_speed = IB_SPEED_NDR;
	attr->active_width = IB_WIDTH_4X;
	attr->max_mtu = IB_MTU_4096;
	return 0;
}

static int get_port_immutable(struct ib_device *device, u32 port, struct ib_port_immutable *immutable)
{
	immutable->gid_tbl_len = GID_ENTRIES;
	/* With this, the core fills the GID table from the interface's addresses. */
	immutable->core_cap_flags = RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP;
	return 0;
}

/* A device without this gets no uverbs device. */
static int alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	return -EOPNOTSUPP;
}

static enum rdma_link_layer get_link_layer(struct ib_device *device, u32 port)
{
	return IB_LINK_LAYER_ETHERNET;
}

static void get_dev_fw_str(struct ib_device *device, char *text)
{
	strcpy(text, "1.0");
}

static const struct ib_device_ops ops = {
	.owner = THIS_MODULE,
	.query_device = query_device,
	.query_port = query_port,
	.get_port_immutable = get_port_immutable,
	.alloc_ucontext = alloc_ucontext,
	.get_link_layer = get_link_layer,
	.get_dev_fw_str = get_dev_fw_str,
};

static bool is_e1000e(struct pci_dev *pci)
{
	return pci->vendor == PCI_VENDOR_ID_INTEL && pci->device == E1000E;
}

static void add_device(struct pci_dev *pci)
{
	struct ib_device *device;

	if (!is_e1000e(pci) || !pci->dev.driver || pci->bus->number == skip || by_bus[pci->bus->number])
		return;
	device = &ib_alloc_device(lab_device, ib)->ib;
	device->node_type = RDMA_NODE_IB_CA;
	device->phys_port_cnt = 1;
	device->dev.parent = &pci->dev;
	ib_set_device_ops(device, &ops);
	if (ib_device_set_netdev(device, netdev_of(device), 1) || ib_register_device(device, "lab_%d", NULL))
		ib_dealloc_device(device);
	else
		by_bus[pci->bus->number] = device;
}

static void remove_device(struct pci_dev *pci)
{
	struct ib_device *device = by_bus[pci->bus->number];

	if (!is_e1000e(pci) || !device)
		return;
	ib_unregister_device(device);
	ib_dealloc_device(device);
	by_bus[pci->bus->number] = NULL;
}

static int on_bus_event(struct notifier_block *notifier, unsigned long event, void *device)
{
	if (event == BUS_NOTIFY_BOUND_DRIVER)
		add_device(to_pci_dev(device));
	if (event == BUS_NOTIFY_UNBIND_DRIVER)
		remove_device(to_pci_dev(device));
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = on_bus_event };

static void update_all(void)
{
	struct pci_dev *pci = NULL;

	for_each_pci_dev(pci) {
		if (pci->bus->number == skip)
			remove_device(pci);
		else
			add_device(pci);
	}
}

static int set_skip(const char *text, const struct kernel_param *parameter)
{
	int error = param_set_int(text, parameter);

	update_all();
	return error;
}

static const struct kernel_param_ops skip_ops = { .set = set_skip, .get = param_get_int };
module_param_cb(skip, &skip_ops, &skip, 0644);
MODULE_PARM_DESC(skip, "The bus of a card that has no RDMA device");

/* There is no exit function, as the guest never unloads it. */
static int __init start(void)
{
	update_all();
	return bus_register_notifier(&pci_bus_type, &notifier);
}
module_init(start);
MODULE_LICENSE("GPL");
MODULE_SOFTDEP("pre: e1000e ib_uverbs");
