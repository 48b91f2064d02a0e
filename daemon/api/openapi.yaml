openapi: 3.0.3
info:
  title: ibsmd
  version: "1"
  description: >
    Tenants in the form that UFM's clients use, and the commands of ibsmctl that change nothing. Every path under
    /ufmRest is also served under /ufmRestV3, and may end in a slash. A client certificate from api.client_ca admits
    a client too.
security: [{password: []}, {token: []}]
paths:
  /ufmRest/app/ufm_version:
    get:
      summary: ibsmd's version. Only the master answers.
      responses:
        "200":
          description: The version.
          content:
            application/json:
              schema:
                type: object
                properties:
                  ufm_release_version: {type: string}
        default: {$ref: "#/components/responses/Error"}
  /ufmRest/app/smconf:
    get:
      summary: The subnet prefix and the keys.
      responses:
        "200":
          description: Each key reads "hidden" unless api.reveals_keys is true.
          content:
            application/json:
              schema:
                type: object
                properties:
                  subnet_prefix: {type: string}
                  m_key: {type: string}
                  sm_key: {type: string}
                  sa_key: {type: string}
                  m_key_per_port: {type: boolean}
        default: {$ref: "#/components/responses/Error"}
  /ufmRest/resources/pkeys:
    get:
      summary: The tenants, and 0x7fff.
      parameters:
        - $ref: "#/components/parameters/guids_data"
        - $ref: "#/components/parameters/qos_conf"
      responses:
        "200":
          description: With either flag, partitions by P_Key. With neither, the P_Keys alone.
          content:
            application/json:
              schema:
                oneOf:
                  - {type: object, additionalProperties: {$ref: "#/components/schemas/Partition"}}
                  - {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Add members, making the tenant if there is none.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Members"}}}
      responses:
        "200": {$ref: "#/components/responses/Change"}
        default: {$ref: "#/components/responses/Error"}
    put:
      summary: Replace the members, making the tenant if there is none.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Members"}}}
      responses:
        "200": {$ref: "#/components/responses/Change"}
        default: {$ref: "#/components/responses/Error"}
  /ufmRest/resources/pkeys/qos_conf:
    put:
      summary: Change a tenant's SL, and the MTU and rate of its broadcast group.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/QosChange"}}}
      responses:
        "200": {$ref: "#/components/responses/Change"}
        default: {$ref: "#/components/responses/Error"}
  /ufmRest/resources/pkeys/{pkey}:
    get:
      summary: One tenant.
      parameters:
        - $ref: "#/components/parameters/pkey"
        - $ref: "#/components/parameters/guids_data"
        - $ref: "#/components/parameters/qos_conf"
      responses:
        "200":
          description: An empty object if there is none.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Partition"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Take all its members out, and delete it.
      parameters:
        - $ref: "#/components/parameters/pkey"
      responses:
        "200": {$ref: "#/components/responses/Change"}
        default: {$ref: "#/components/responses/Error"}
  /ufmRest/resources/pkeys/{pkey}/guids/{guids}:
    delete:
      summary: Take members out.
      parameters:
        - $ref: "#/components/parameters/pkey"
        - $ref: "#/components/parameters/guids"
      responses:
        "200": {$ref: "#/components/responses/Change"}
        default: {$ref: "#/components/responses/Error"}
  /ufmRest/actions/remove_guids_from_pkey:
    post:
      summary: Take members out.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Removal"}}}
      responses:
        "200": {$ref: "#/components/responses/Change"}
        default: {$ref: "#/components/responses/Error"}
  /ufmRest/resources/ports:
    get:
      summary: The hosts' ports.
      parameters: [{name: sys_type, in: query, schema: {type: string, enum: [Computer]}}]
      responses:
        "200":
          description: Those that the master sees.
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Port"}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/status:
    get:
      summary: Health and role.
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/problems:
    get:
      summary: What is wrong now.
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/events:
    get:
      summary: What has happened.
      parameters:
        - {name: last, in: query, schema: {type: integer}}
        - {name: node, in: query, schema: {type: string}}
        - {name: since, in: query, schema: {type: string}}
        - {name: until, in: query, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/nodes:
    get:
      summary: Switches and hosts.
      parameters:
        - {name: filter, in: query, schema: {type: string}}
        - {name: switches, in: query, schema: {type: boolean}}
        - {name: hosts, in: query, schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/links:
    get:
      summary: Cables.
      parameters:
        - {name: node, in: query, schema: {type: string}}
        - {name: trunks, in: query, schema: {type: boolean}}
        - {name: problems, in: query, schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/ports:
    get:
      summary: Ports and their counters.
      parameters:
        - {name: node, in: query, schema: {type: string}}
        - {name: hosts, in: query, schema: {type: boolean}}
        - {name: problems, in: query, schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/virtual-ports:
    get:
      summary: Virtual ports (experimental).
      parameters:
        - {name: node, in: query, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/top:
    get:
      summary: The busiest and most congested links.
      parameters:
        - {name: count, in: query, schema: {type: integer}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/diagnose:
    get:
      summary: What may slow a job down.
      parameters:
        - {name: hosts, in: query, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/partitions:
    get:
      summary: Partitions as the ports hold them.
      parameters:
        - {name: partition, in: query, schema: {type: string}}
        - {name: node, in: query, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/tenant/list:
    get:
      summary: The tenants.
      parameters:
        - {name: tenant, in: query, schema: {type: string}}
        - {name: members, in: query, schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/groups:
    get:
      summary: Multicast groups.
      parameters:
        - {name: mlid, in: query, schema: {type: string}}
        - {name: node, in: query, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/route:
    get:
      summary: Each hop between two nodes.
      parameters:
        - {name: from, in: query, required: true, schema: {type: string}}
        - {name: to, in: query, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/topology:
    get:
      summary: A dump of the fabric.
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/map:
    get:
      summary: The data of the map.
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/cabling/check:
    get:
      summary: Differences from the configured plan, or from the baseline.
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/export/slurm:
    get:
      summary: Slurm's topology file.
      parameters:
        - {name: hosts, in: query, schema: {type: string}}
        - {name: block, in: query, schema: {type: boolean}}
        - {name: yaml, in: query, schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/what-if:
    get:
      summary: What the loss of a cable or switch would do.
      parameters:
        - {name: target, in: query, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/settings:
    get:
      summary: The settings in force, without the keys.
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    password: {type: http, scheme: basic}
    token: {type: http, scheme: bearer, description: 'It may also be sent, as it is, after "Basic".'}
  parameters:
    pkey: {name: pkey, in: path, required: true, schema: {$ref: "#/components/schemas/PKey"}}
    guids: {name: guids, in: path, required: true, schema: {type: array, items: {$ref: "#/components/schemas/Guid"}}}
    guids_data: {name: guids_data, in: query, description: List the members., schema: {type: boolean}}
    qos_conf: {name: qos_conf, in: query, description: 'Give the MTU, SL and rate.', schema: {type: boolean}}
  responses:
    Result:
      description: What `ibsmctl --json` prints. The manual's page on ibsmctl lists the fields.
      content: {application/json: {schema: {type: object}}}
    Change:
      description: The change is complete. A removal from a tenant that does not exist gives an empty object.
      content:
        application/json:
          schema:
            type: object
            properties:
              changes: {type: array, items: {type: object}}
              notes: {type: array, items: {type: string}}
              pending: {type: array, items: {type: object}, description: The ports that do not hold their P_Keys yet.}
              stored: {type: boolean}
              mirrored: {type: boolean}
              problem_count: {type: integer}
    Error:
      description: >
        400 refused or malformed; 401 no or wrong credentials; 404 and 405 no such path, method or tenant; 408 too
        slow; 413 and 431 too large; 429 too many failed logins; 503 not the master, busy, stopping, or a change
        that stands but is incomplete.
      content: {application/json: {schema: {type: object, required: [error], properties: {error: {type: string}}}}}
  schemas:
    PKey: {type: string, pattern: "^(0x)?[0-9a-fA-F]{1,4}$", example: "0x31a"}
    Guid: {type: string, pattern: "^(0x)?[0-9a-fA-F]{1,16}$", example: "0002c90300000051"}
    Membership: {type: string, enum: [full, limited], default: full}
    Removal:
      type: object
      required: [pkey, guids]
      properties:
        pkey: {$ref: "#/components/schemas/PKey"}
        guids: {type: array, items: {$ref: "#/components/schemas/Guid"}}
    Members:
      allOf:
        - $ref: "#/components/schemas/Removal"
        - type: object
          properties:
            membership: {$ref: "#/components/schemas/Membership"}
            index0: {type: boolean, default: false}
            ip_over_ib: {type: boolean, default: true, description: It counts only when the tenant is made.}
    Qos:
      type: object
      properties:
        mtu_limit: {type: integer, description: In KiB.}
        service_level: {type: integer, minimum: 0, maximum: 15}
        rate_limit: {type: number, description: In Gb/s.}
    QosChange:
      allOf:
        - $ref: "#/components/schemas/Qos"
        - {type: object, required: [pkey], properties: {pkey: {$ref: "#/components/schemas/PKey"}}}
    Partition:
      type: object
      properties:
        partition: {type: string, description: Its name.}
        ip_over_ib: {type: boolean}
        qos_conf: {$ref: "#/components/schemas/Qos"}
        guids:
          type: array
          items:
            type: object
            properties:
              guid: {$ref: "#/components/schemas/Guid"}
              index0: {type: boolean}
              membership: {$ref: "#/components/schemas/Membership"}
    Port:
      type: object
      properties:
        guid: {$ref: "#/components/schemas/Guid"}
        systemID: {$ref: "#/components/schemas/Guid"}
        name: {type: string}
        dname: {type: string}
        system_name: {type: string}
        lid: {type: integer}
        physical_state: {type: string}
        logical_state: {type: string, enum: [Active, Down, Initialize]}
