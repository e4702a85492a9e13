apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata:
  name: tenant
  annotations:
    # The namespace goes only once Flux has uninstalled what is inside. A worker that waited for it could be the one needed for that.
    chandler.io/uninstall-wait: "false"
    chandler.io/tenants: "true"
spec:
  application:
    kind: Tenant
    singular: tenant
    plural: tenants
    platformOnly: true
    nameRule:
      # With dashes, tenant a-b and tenant b of tenant a would claim one namespace.
      rule: self.matches('^[a-z][a-z0-9]*$') && self != 'root'
      message: must be lower-case letters and digits, start with a letter, and not be root
    versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
      - {name: Tenant-Namespace, type: string, jsonPath: .status.namespace}
      - {name: CPU-Used, type: string, jsonPath: .status.used.cpu}
      - {name: CPU-Quota, type: string, jsonPath: .spec.quota.cpu}
      - {name: Memory-Used, type: string, jsonPath: .status.used.memory}
      - {name: Memory-Quota, type: string, jsonPath: .spec.quota.memory}
      - {name: Storage-Used, type: string, jsonPath: .status.used.storage}
      - {name: Storage-Quota, type: string, jsonPath: .spec.quota.storage}
      - {name: Suspended, type: boolean, jsonPath: .status.suspended}
      - {name: LB-Used, type: string, jsonPath: .status.used.loadBalancers, priority: 1}
      - {name: LB-Quota, type: integer, jsonPath: .spec.quota.loadBalancers, priority: 1}
      - {name: Apps-Used, type: string, jsonPath: .status.used.applications, priority: 1}
      - {name: Apps-Quota, type: integer, jsonPath: .spec.quota.applications, priority: 1}
      - {name: Sub-Tenants, type: integer, jsonPath: .status.subTenants, priority: 1}
      schema:
        type: object
        description: A namespace for one customer or team. Deleting it deletes everything inside, sub-tenants included.
        default: {}
        properties:
          quota:
            type: object
            description: The most that it may reserve. What is left out is unlimited. At and below a reseller, this covers its sub-tenants too.
            properties:
              cpu:
                x-kubernetes-int-or-string: true
                description: Cores, such as 8 or 500m.
                minimum: 0
                pattern: ^[0-9]{1,9}(m|\.[0-9]{1,3})?$
              memory:
                type: string
                description: Memory in Mi, Gi or Ti.
                pattern: ^[0-9]{1,6}[MGT]i$
              storage:
                type: string
                description: Total size of volumes in Mi, Gi or Ti.
                pattern: ^[0-9]{1,6}[MGT]i$
              loadBalancers:
                type: integer
                description: Number of LoadBalancer Services.
                minimum: 0
                maximum: 100000
              applications:
                type: integer
                description: Number of applications, sub-tenants included.
                minimum: 0
                maximum: 100000
          isolated:
            type: boolean
            description: Accept connections only from this tenant, its ancestors, namespaces that are no tenant's, and allowFrom.
            default: true
          allowFrom:
            type: array
            description: Address ranges that may connect to an isolated tenant, such as the clients of its load balancers.
            maxItems: 100
            items:
              type: string
              maxLength: 43
              x-kubernetes-validations:
              - rule: isCIDR(self) && cidr(self) == cidr(self).masked()
                message: must be an address range such as 192.0.2.0/24
          podSecurity:
            type: string
            description: The Pod Security level that pods must meet. A privileged pod can take over its node.
            default: baseline
            enum: [restricted, baseline, privileged]
          subTenants:
            type: object
            description: Makes it a reseller. Its admins may create sub-tenants, whose quotas come out of its own and whose security is never weaker.
            properties:
              max:
                type: integer
                description: The most tenants that may be below it, at any depth.
                minimum: 0
                maximum: 1000
            required: [max]
          suspended:
            type: boolean
            description: Stop every pod in and below it, and let its roles only read. Volumes, passwords and addresses stay.
          billing:
            type: object
            description: For its invoices.
            properties:
              name:
                type: string
                description: The customer's name.
                maxLength: 200
              reference:
                type: string
                description: A customer number or a purchase order.
                maxLength: 100
              discountPercent:
                type: number
                description: Taken off each invoice's sum.
                minimum: 0
                maximum: 100
  operations:
    cannotPause: set spec.suspended to stop the applications in it
  release:
    prefix: tenant-
    # The chart makes a namespace, which no namespace-bound account may do.
    serviceAccountName: ""
    chart:
      name: tenant
      version: 1.0.0
      allowedVersions: 1.0.0
      sourceRef: {kind: HelmRepository, name: chandler-catalog}
  dashboard:
    category: Administration
    singular: Tenant
    plural: Tenants
    description: A namespace with its own roles, quota and network isolation
    weight: 100
    icon: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3Qgd2lkdGg9IjY0IiBoZWlnaHQ9IjY0IiByeD0iMTQiIGZpbGw9IiM0ZDczNTgiLz48ZyBmaWxsPSJub25lIiBzdHJva2U9IiNmZmYiIHN0cm9rZS13aWR0aD0iMyIgc3Ryb2tlLWxpbmVqb2luPSJyb3VuZCI+PHBhdGggZD0iTTI0IDEzaDE2djEySDI0ek0xMSAzOWgxNnYxMkgxMXpNMzcgMzloMTZ2MTJIMzd6TTMyIDI1djdNMTkgMzl2LTdoMjZ2NyIvPjwvZz48L3N2Zz4=
    keysOrder:
    - [spec, quota]
    - [spec, podSecurity]
    - [spec, isolated]
    - [spec, allowFrom]
    - [spec, subTenants]
    - [spec, billing]
    - [spec, suspended]
