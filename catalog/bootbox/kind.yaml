apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata:
  name: bootbox
spec:
  preview: true
  application:
    kind: BootBox
    singular: bootbox
    plural: bootboxes
    platformOnly: true
    versions:
    - <<: *version
      schema:
        type: object
        description: The physical machines on one IPv4 network, to which Tinkerbell gives addresses and which it boots.
        default: {}
        properties:
          gateway: &address
            type: string
            description: The network's router.
            maxLength: 15
            x-kubernetes-validations:
            - {rule: isIP(self) && ip(self).family() == 4, message: "must be an IPv4 address, such as 192.0.2.1"}
          nameServers: {type: array, description: Addresses of DNS servers., maxItems: 5, items: {<<: *address, description: An IPv4 address.}}
          timeServers: {type: array, description: Addresses of NTP servers., maxItems: 5, items: {<<: *address, description: An IPv4 address.}}
          machines:
            <<: *namedList
            description: The machines. One that is removed keeps what is on its disks, and loses its address when the lease ends.
            x-kubernetes-validations:
            - rule: self.all(m, self.exists_one(other, other.mac == m.mac))
              message: two machines have the same MAC address
            items:
              type: object
              required: [name, mac, address]
              properties:
                name:
                  type: string
                  description: Its host name.
                  maxLength: 63
                  x-kubernetes-validations:
                  - rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                    message: must start with a lower-case letter, and have only lower-case letters, digits and dashes
                mac:
                  type: string
                  description: The MAC address of the interface that it boots from.
                  maxLength: 17
                  x-kubernetes-validations:
                  - rule: self.matches('^([0-9a-f]{2}:){5}[0-9a-f]{2}$')
                    message: must be a MAC address in lower case, such as 3c:ec:ef:4c:4f:54
                address:
                  type: string
                  description: Its address with the length of the network's prefix, such as 192.0.2.10/24.
                  maxLength: 18
                  x-kubernetes-validations:
                  - rule: self.matches('^[0-9.]+/([89]|[12][0-9]|3[0-2])$') && isIP(self.split('/')[0])
                    message: must be an IPv4 address with a prefix of 8 to 32, such as 192.0.2.10/24
                architecture: {type: string, description: Its processor., default: x86_64, enum: [x86_64, aarch64]}
                firmware: {type: string, description: How it boots., default: uefi, enum: [bios, uefi]}
                netboot:
                  type: boolean
                  description: Let it boot from the network. A Workflow may switch that too, which lasts until this is changed.
                  default: false
                ipxeURL:
                  type: string
                  description: An iPXE script to boot in place of Tinkerbell's own system.
                  maxLength: 2048
                  x-kubernetes-validations:
                  - rule: self.matches('^https?://[-A-Za-z0-9._~:/?=%+]+$')
                    message: must be an http:// or https:// address, with no spaces, ampersands or variables
                disks:
                  type: array
                  description: Its disks, such as /dev/nvme0n1, for the templates of Workflows.
                  maxItems: 32
                  items:
                    type: string
                    maxLength: 200
                    x-kubernetes-validations:
                    - {rule: "self.matches('^/dev/[-A-Za-z0-9._:/]+$')", message: "must be a device, such as /dev/sda"}
                bmc:
                  type: string
                  description: The Machine of bmc.tinkerbell.org in this namespace that switches its power.
                  maxLength: 253
                  x-kubernetes-validations:
                  - rule: self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                    message: must be the name of an object, in lower-case letters, digits, dashes and dots
                userData:
                  type: string
                  description: User data for cloud-init. Tinkerbell gives it to whoever has the machine's address.
                  maxLength: 16384
  release:
    prefix: bootbox-
    # Hardware decides what a machine boots, so the account that installs tenants' charts must not write it.
    serviceAccountName: ""
    chart:
      name: bootbox
      version: 1.0.0
      allowedVersions: 1.0.0
      sourceRef: *source
  requires:
  - resource: hardware.tinkerbell.org
    message: BootBox needs Tinkerbell, which is not installed
  reserves:
  - {type: machine, count: "0"}
  dashboard:
    category: Administration
    singular: BootBox
    plural: BootBoxes
    description: Physical machines that boot over the network
    tags: [metal, pxe]
    weight: 30
    icon: !base64 icon.svg
    keysOrder:
    - [spec, machines]
    - [spec, gateway]
    - [spec, nameServers]
    - [spec, timeServers]
