openapi: 3.1.0
info:
  title: howdah console
  version: "1"
  description: |
    Submits and follows MapReduce jobs, and browses local files, HDFS and buckets. Times are in milliseconds since 1970.

    A *run* is one command that the console starts. It submits any number of *jobs*: usually one, none if it fails
    first, several if it chains them.
servers: [{ url: "." }]
security: [{ token: [] }]

paths:
  /api/info:
    get:
      summary: The console's user, roots, cluster and limits
      responses:
        "200":
          { description: The facts, content: { application/json: { schema: { $ref: "#/components/schemas/Info" } } } }
        default: &error { $ref: "#/components/responses/Error" }

  /api/uploads/{name}:
    put:
      summary: Upload a jar, a script or an executable, and get the path by which a request names it
      parameters: [{ name: name, in: path, required: true, schema: { type: string } }]
      requestBody: &bytes { required: true, content: { application/octet-stream: {} } }
      responses: &entry
        "200":
          { description: The file, content: { application/json: { schema: { $ref: "#/components/schemas/Entry" } } } }
        default: *error
  /api/main-classes:
    get:
      summary: The classes of a jar that can be run
      parameters: [&path { $ref: "#/components/parameters/Path" }]
      responses:
        "200":
          description: Where the manifest names a class, a request must name none
          content:
            application/json:
              schema:
                type: object
                properties:
                  {
                    manifest: &maybe-text { type: [string, "null"] },
                    classes: &texts { type: array, items: { type: string } },
                  }
        default: *error
  /api/plan:
    post:
      summary: The command line, the splits and any objection to a request, without running it
      requestBody:
        &request { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Request" } } } }
      responses:
        "200":
          { description: The plan, content: { application/json: { schema: { $ref: "#/components/schemas/Plan" } } } }
        default: *error

  /api/runs:
    post:
      summary: Queue a run
      parameters:
        - name: check
          in: query
          description: Refuse what the plan objects to. Without it, a run may be queued before its input exists
          schema: { type: boolean }
        - name: key
          in: query
          description: A second submission with the same key gives the run of the first
          schema: { type: string, maxLength: 100 }
      requestBody: *request
      responses:
        "202":
          &run { description: The run, content: { application/json: { schema: { $ref: "#/components/schemas/Run" } } } }
        "429": *error
        default: *error
  /api/runs/{id}:
    get:
      summary: A run and its jobs
      parameters: &id [{ name: id, in: path, required: true, schema: { type: string } }]
      responses: { "200": *run, default: *error }
  /api/runs/{id}/logs:
    get:
      summary: What the command has printed
      parameters: *id
      responses: &logs
        "200":
          description: The last 64 KiB of each log
          content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Log" } } } }
        default: *error
  /api/runs/{id}/request:
    get:
      summary: The request that would repeat a run
      parameters: *id
      responses: &again
        "200":
          description: Secrets are masked, and must be filled in again
          content: { application/json: { schema: { $ref: "#/components/schemas/Request" } } }
        default: *error
  /api/runs/{id}/kill:
    post:
      summary: Take a run out of the queue, or end its command and its jobs
      parameters: *id
      responses: &done
        "200": { description: Done, content: { application/json: { schema: { type: "null" } } } }
        default: *error

  /api/jobs:
    get:
      summary: Recorded jobs, the cluster's jobs, and runs that no job stands for, newest first
      parameters:
        - {
            name: search,
            in: query,
            description: "Words that must all occur in the name, id, user or paths",
            schema: { type: string },
          }
        - { name: state, in: query, description: "States, separated by commas", schema: { type: string } }
        - &offset { name: offset, in: query, schema: { type: integer, minimum: 0, default: 0 } }
        - &limit { name: limit, in: query, schema: { type: integer, minimum: 0, maximum: 1000, default: 100 } }
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                properties:
                  total: { type: integer }
                  jobs: &summaries { type: array, items: { $ref: "#/components/schemas/Summary" } }
                  cluster_problem: { type: [string, "null"], description: Why the cluster's jobs may be out of date }
        default: *error
  /api/jobs/{id}:
    get:
      summary: A job's progress, counters and attempts
      parameters: *id
      responses:
        "200": { description: The job, content: { application/json: { schema: { $ref: "#/components/schemas/Job" } } } }
        default: *error
  /api/jobs/{id}/configuration:
    get:
      summary: The settings of a job that was submitted from this machine, with secrets masked
      parameters: *id
      responses:
        "200":
          description: Values by key
          content: { application/json: { schema: &settings { type: object, additionalProperties: { type: string } } } }
        default: *error
  /api/jobs/{id}/output:
    get:
      summary: Whether what is at a job's output is still what that job wrote
      parameters: *id
      responses:
        "200":
          { description: Its state, content: { application/json: { schema: { $ref: "#/components/schemas/Output" } } } }
        default: *error
  /api/jobs/{id}/logs:
    get: { summary: "The logs of at most 50 tasks, failed ones first", parameters: *id, responses: *logs }
  /api/jobs/{id}/request:
    get: { summary: The request that would repeat a job, parameters: *id, responses: *again }
  /api/jobs/{id}/kill:
    post: { summary: Stop a job, parameters: *id, responses: *done }

  /api/files:
    get:
      summary: A file, or a directory and a page of its entries, directories first
      parameters:
        [*path, { name: filter, in: query, description: A part of the name, schema: { type: string } }, *offset, *limit]
      responses:
        "200":
          {
            description: The listing,
            content: { application/json: { schema: { $ref: "#/components/schemas/Listing" } } },
          }
        default: *error
    delete:
      summary: Delete a file or a whole directory, into the trash where that is configured
      description: If the client hangs up before the store is told to delete, nothing is deleted
      parameters: [*path]
      responses: *done
  /api/files/trash:
    get:
      summary: The trash that would take a path
      parameters: [*path]
      responses:
        "200":
          description: Null if deleting it would be final
          content: { application/json: { schema: { type: object, properties: { trash: *maybe-text } } } }
        default: *error
  /api/files/seek:
    post:
      summary: Decode a file for a moment towards an offset of its text. Repeat it until it is done, then ask for the page
      parameters: [*path, *offset]
      responses:
        "200":
          description: How far it has come. An offset past the end finds the text's length
          content:
            application/json:
              schema:
                type: object
                properties: { done: { type: boolean }, progress: { type: number }, length: { type: [integer, "null"] } }
        default: *error
  /api/files/text:
    get:
      summary: A page of a file as text, decompressed; a SequenceFile's records come as lines
      parameters:
        - *path
        - *offset
        - {
            name: align,
            in: query,
            description: Start at the first line that begins after the offset,
            schema: { type: boolean },
          }
        - { name: backward, in: query, description: Give the page that ends at the offset, schema: { type: boolean } }
      responses:
        "200":
          {
            description: At most 32 KiB,
            content: { application/json: { schema: { $ref: "#/components/schemas/Page" } } },
          }
        default: *error
  /api/files/content:
    get:
      summary: Download a file, or a directory as a tar archive
      parameters: [*path]
      responses: &download
        "200": { description: The bytes, content: { application/octet-stream: {} } }
        default: *error
    put: { summary: Upload a file that does not exist yet, parameters: [*path], requestBody: *bytes, responses: *entry }
  /api/files/directory:
    post: { summary: Make a directory, parameters: [*path], responses: *entry }
  /api/files/rename:
    post:
      summary: Rename or move within one file system, replacing nothing
      parameters: [*path, { name: to, in: query, required: true, schema: { type: string } }]
      responses: *entry
  /api/tickets:
    post:
      summary: Get a ticket with which a browser can download a path once, within a minute
      parameters: [*path]
      responses:
        "200":
          description: The ticket
          content: { application/json: { schema: { type: object, properties: { ticket: { type: string } } } } }
        default: *error
  /api/tickets/{id}:
    get:
      summary: How the download of a ticket has gone, until a minute after its end
      parameters: *id
      responses:
        "200":
          description: Its stage, and why it failed
          content:
            application/json:
              schema:
                type: object
                properties: { stage: { enum: [issued, sending, sent, failed] }, error: { type: string } }
        default: *error
  /downloads/{ticket}:
    get:
      summary: Download what a ticket is for
      security: []
      parameters: [{ name: ticket, in: path, required: true, schema: { type: string } }]
      responses: *download

components:
  securitySchemes:
    token: { type: http, scheme: bearer, description: The end of the address that `howdah serve` prints }
  parameters:
    Path:
      name: path
      in: query
      required: true
      description: A URI such as `file:/a`, `hdfs://host/a` or `s3a://bucket/a`, or a path on the default file system
      schema: { type: string }
  responses:
    Error:
      description: The cause, and what to do about it
      content:
        application/json:
          schema: { type: object, properties: { error: &text { type: string }, hint: *maybe-text } }
  schemas:
    Place: { type: string, enum: [local, cluster] }
    State: { type: string, enum: [QUEUED, PREP, RUNNING, SUCCEEDED, FAILED, KILLED] }
    Info:
      type: object
      properties:
        version: *text
        user: { type: string, description: Every job runs as this user }
        host: *text
        configuration: { type: string, description: Where the configuration came from }
        roots: *texts
        directory: { type: string, description: "Where commands run, and relative local paths start" }
        hdfs: *maybe-text
        place: &place { $ref: "#/components/schemas/Place" }
        examples: { type: array, items: { type: object, properties: { name: *text, usage: *text, about: *text } } }
        upload_limit: &integer { type: integer }
    Request:
      type: object
      required: [program]
      additionalProperties: false
      properties:
        program:
          oneOf:
            - { title: Example, required: [kind, name], properties: { kind: { const: example }, name: *text } }
            - title: Jar
              required: [kind, path]
              properties:
                kind: { const: jar }
                path: *text
                main: *maybe-text
                subcommand: { type: [string, "null"], description: The word that comes before the properties }
            - title: Streaming
              required: [kind, mapper]
              properties: { kind: { const: streaming }, mapper: *text, reducer: *maybe-text, combiner: *maybe-text }
            - {
                title: Rust executable,
                required: [kind, path],
                properties: { kind: { const: executable }, path: *text },
              }
            - title: Python script on the howdah package
              required: [kind, path]
              properties:
                kind: { const: python }
                path: *text
                interpreter: { type: [string, "null"], default: python3, description: "One program, with no options" }
                modules: { type: array, items: *text, description: "Files whose directories go on `PYTHONPATH`" }
            - title: The command of a job that was started from a shell; only its output can change
              required: [kind, job]
              properties: { kind: { const: earlier }, job: *text }
        files: { type: array, items: *text, description: "Uploads, or files under a root, to ship with `-files`" }
        inputs: { type: array, items: *text, description: "Files, directories or patterns" }
        output: *maybe-text
        operands: { type: array, items: *text, description: "Words that follow the output, exactly as they are" }
        arguments:
          type: string
          description: More words for the command line, quoted as for a shell, with no expansion
        secrets: { type: array, items: *text, description: "What replaces each `<redacted>` in the command, in order" }
        properties: *settings
        place: { enum: [local, cluster, null], description: "By default, where the configuration sends jobs" }
    Plan:
      type: object
      properties:
        command: *text
        warning: { type: [string, "null"], description: What would stop the job }
        free_output: { type: [string, "null"], description: "If the output is taken, a name that is not" }
        secrets:
          { type: array, items: *text, description: "For each secret that the request needs, the word that holds it" }
        input:
          type: [object, "null"]
          properties:
            files: *integer
            bytes: *integer
            maps: *integer
            reasons: *texts
            splits:
              description: The first 50
              type: array
              items: { type: object, properties: { path: *text, start: *integer, length: *integer, hosts: *texts } }
    Summary:
      type: object
      properties:
        id: { type: string, description: "`job_…` or `run_…`" }
        name: *text
        user: *text
        state: &state { $ref: "#/components/schemas/State" }
        place: *place
        progress: &share { type: number, minimum: 0, maximum: 1 }
        started: *integer
        finished: &maybe-integer { type: [integer, "null"] }
        waited: { type: integer, description: How many milliseconds after `started` a run spent in the queue }
    Run:
      allOf:
        - $ref: "#/components/schemas/Summary"
        - description: It runs until its command and all its jobs have ended, and has succeeded only if they all have
          properties:
            command: *text
            failure: *maybe-text
            printed: { type: [string, "null"], description: What a command that succeeded printed besides its log }
            jobs: *summaries
    Output:
      type: object
      properties:
        state: { enum: [none, intact, temporary, replaced, changed, gone, outside] }
        by: { type: string, description: The job that has replaced it }
    Job:
      allOf:
        - $ref: "#/components/schemas/Summary"
        - properties:
            maps: *integer
            reduces: *integer
            map_progress: *share
            reduce_progress: *share
            inputs: { type: array, items: *text, description: The first 8 }
            input_count: *integer
            output: *maybe-text
            command: *maybe-text
            run: *maybe-text
            tracking_url: *maybe-text
            failure: *maybe-text
            counters:
              type: array
              items:
                type: object
                properties:
                  group: *text
                  name: *text
                  value: *integer
                  exact: { type: string, description: "The value, for readers that round numbers above 2^53" }
            attempts:
              type: array
              items:
                type: object
                properties:
                  id: *text
                  state: *state
                  started: *integer
                  finished: *maybe-integer
                  input_bytes: *integer
                  input_records: *integer
                  output_records: *integer
                  status: *maybe-text
                  failure: *maybe-text
    Log:
      type: object
      properties:
        name: *text
        text: *text
        cut: { type: boolean, description: Whether its start is missing }
        total: { type: integer, description: "How many logs there are, sent or not" }
    Entry:
      type: object
      properties:
        name: *text
        path: { type: [string, "null"], description: Null if the name is not UTF-8 }
        directory: { type: boolean }
        size: *integer
        modified: *integer
        owner: *text
    Listing:
      allOf:
        - $ref: "#/components/schemas/Entry"
        - properties: { total: *integer, entries: { type: array, items: { $ref: "#/components/schemas/Entry" } } }
    Page:
      type: object
      properties:
        text: *text
        offset: *integer
        next: { type: [integer, "null"], description: The offset of the next page }
        length: { type: [integer, "null"], description: "Of the whole text, once that is known" }
        seekable: { type: boolean, description: Whether offsets are those of the file and not of its decoded text }
        binary: { type: boolean, description: Whether the page has a NUL }
        columns:
          type: array
          description: If the file is a table
          items: { type: object, properties: { name: *text, type: *text } }
