# Generated from kind.yaml by "make generate". DO NOT EDIT.
apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata:
  name: bootbox
spec:
  application:
    kind: BootBox
    platformOnly: true
    plural: bootboxes
    singular: bootbox
    versions:
    - name: v1alpha1
      schema:
        default: {}
        description: The physical machines on one IPv4 network, to which Tinkerbell
          gives addresses and which it boots.
        properties:
          gateway:
            description: The network's router.
            maxLength: 15
            type: string
            x-kubernetes-validations:
            - message: must be an IPv4 address, such as 192.0.2.1
              rule: isIP(self) && ip(self).family() == 4
          machines:
            description: The machines. One that is removed keeps what is on its disks,
              and loses its address when the lease ends.
            items:
              properties:
                address:
                  description: Its address with the length of the network's prefix,
                    such as 192.0.2.10/24.
                  maxLength: 18
                  type: string
                  x-kubernetes-validations:
                  - message: must be an IPv4 address with a prefix of 8 to 32, such
                      as 192.0.2.10/24
                    rule: self.matches('^[0-9.]+/([89]|[12][0-9]|3[0-2])$') && isIP(self.split('/')[0])
                architecture:
                  default: x86_64
                  description: Its processor.
                  enum:
                  - x86_64
                  - aarch64
                  type: string
                bmc:
                  description: The Machine of bmc.tinkerbell.org in this namespace
                    that switches its power.
                  maxLength: 253
                  type: string
                  x-kubernetes-validations:
                  - message: must be the name of an object, in lower-case letters,
                      digits, dashes and dots
                    rule: self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
                disks:
                  description: Its disks, such as /dev/nvme0n1, for the templates
                    of Workflows.
                  items:
                    maxLength: 200
                    type: string
                    x-kubernetes-validations:
                    - message: must be a device, such as /dev/sda
                      rule: self.matches('^/dev/[-A-Za-z0-9._:/]+$')
                  maxItems: 32
                  type: array
                firmware:
                  default: uefi
                  description: How it boots.
                  enum:
                  - bios
                  - uefi
                  type: string
                ipxeURL:
                  description: An iPXE script to boot in place of Tinkerbell's own
                    system.
                  maxLength: 2048
                  type: string
                  x-kubernetes-validations:
                  - message: must be an http:// or https:// address, with no spaces,
                      ampersands or variables
                    rule: self.matches('^https?://[-A-Za-z0-9._~:/?=%+]+$')
                mac:
                  description: The MAC address of the interface that it boots from.
                  maxLength: 17
                  type: string
                  x-kubernetes-validations:
                  - message: must be a MAC address in lower case, such as 3c:ec:ef:4c:4f:54
                    rule: self.matches('^([0-9a-f]{2}:){5}[0-9a-f]{2}$')
                name:
                  description: Its host name.
                  maxLength: 63
                  type: string
                  x-kubernetes-validations:
                  - message: must start with a lower-case letter, and have only lower-case
                      letters, digits and dashes
                    rule: self.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
                netboot:
                  default: false
                  description: Let it boot from the network. A Workflow may switch
                    that too, which lasts until this is changed.
                  type: boolean
                userData:
                  description: User data for cloud-init. Tinkerbell gives it to whoever
                    has the machine's address.
                  maxLength: 16384
                  type: string
              required:
              - name
              - mac
              - address
              type: object
            maxItems: 100
            type: array
            x-kubernetes-list-map-keys:
            - name
            x-kubernetes-list-type: map
            x-kubernetes-validations:
            - message: two machines have the same MAC address
              rule: self.all(m, self.exists_one(other, other.mac == m.mac))
          nameServers:
            description: Addresses of DNS servers.
            items:
              description: An IPv4 address.
              maxLength: 15
              type: string
              x-kubernetes-validations:
              - message: must be an IPv4 address, such as 192.0.2.1
                rule: isIP(self) && ip(self).family() == 4
            maxItems: 5
            type: array
          timeServers:
            description: Addresses of NTP servers.
            items:
              description: An IPv4 address.
              maxLength: 15
              type: string
              x-kubernetes-validations:
              - message: must be an IPv4 address, such as 192.0.2.1
                rule: isIP(self) && ip(self).family() == 4
            maxItems: 5
            type: array
        type: object
      served: true
      storage: true
  dashboard:
    category: Administration
    description: Physical machines that boot over the network
    icon: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTQiIGZpbGw9IiM4YTVhMmIiLz48ZyBmaWxsPSJub25lIiBzdHJva2U9IiNmZmYiIHN0cm9rZS13aWR0aD0iMyIgc3Ryb2tlLWxpbmVjYXA9InJvdW5kIiBzdHJva2UtbGluZWpvaW49InJvdW5kIj48cmVjdCB4PSIxMyIgeT0iMzUiIHdpZHRoPSIzOCIgaGVpZ2h0PSIxNSIgcng9IjMiLz48cGF0aCBkPSJNMzIgMTN2MTVNMjUgMjJsNyA3IDctN00yMCA0Mi41aDFNMzUgNDIuNWg5Ii8+PC9nPjwvc3ZnPgo=
    keysOrder:
    - - spec
      - machines
    - - spec
      - gateway
    - - spec
      - nameServers
    - - spec
      - timeServers
    plural: BootBoxes
    singular: BootBox
    tags:
    - metal
    - pxe
    weight: 30
  preview: true
  release:
    chart:
      allowedVersions: 1.0.0
      name: bootbox
      sourceRef:
        kind: HelmRepository
        name: chandler-catalog
      version: 1.0.0
    prefix: bootbox-
    serviceAccountName: ""
  requires:
  - message: BootBox needs Tinkerbell, which is not installed
    resource: hardware.tinkerbell.org
  reserves:
  - count: "0"
    type: machine
