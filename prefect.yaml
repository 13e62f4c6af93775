# Written by `darwin deployments`. The schedules come from Darwin's settings when you deploy.
name: darwin
build:
- darwin.flows.deployments.schedules:
    id: schedules
pull: []
deployments:
- name: darwin
  tags:
  - collect
  entrypoint: darwin.flows.collect:collect
  schedules:
  - cron: '{{ schedules.collect.cron }}'
    timezone: '{{ schedules.collect.timezone }}'
    active: '{{ schedules.collect.active }}'
  work_pool:
    name: darwin
    job_variables:
      env:
        PREFECT_LOGGING_EXTRA_LOGGERS: darwin
- name: darwin
  tags:
  - harvest
  entrypoint: darwin.flows.harvest:harvest
  schedules:
  - cron: '{{ schedules.harvest.cron }}'
    timezone: '{{ schedules.harvest.timezone }}'
    active: '{{ schedules.harvest.active }}'
  work_pool:
    name: darwin
    job_variables:
      env:
        PREFECT_LOGGING_EXTRA_LOGGERS: darwin
- name: darwin
  tags:
  - review
  entrypoint: darwin.flows.review:review
  schedules: []
  work_pool:
    name: darwin
    job_variables:
      env:
        PREFECT_LOGGING_EXTRA_LOGGERS: darwin
- name: darwin
  tags:
  - learn
  entrypoint: darwin.flows.learn:learn
  schedules:
  - cron: '{{ schedules.learn.cron }}'
    timezone: '{{ schedules.learn.timezone }}'
    active: '{{ schedules.learn.active }}'
  work_pool:
    name: darwin
    job_variables:
      env:
        PREFECT_LOGGING_EXTRA_LOGGERS: darwin
- name: darwin
  tags:
  - run-skill
  entrypoint: darwin.flows.run_skill:run_skill
  schedules: []
  work_pool:
    name: darwin
    job_variables:
      env:
        PREFECT_LOGGING_EXTRA_LOGGERS: darwin
- name: darwin
  tags:
  - watch
  entrypoint: darwin.flows.watch:watch
  schedules:
  - cron: '{{ schedules.watch.cron }}'
    timezone: '{{ schedules.watch.timezone }}'
    active: '{{ schedules.watch.active }}'
  work_pool:
    name: darwin
    job_variables:
      env:
        PREFECT_LOGGING_EXTRA_LOGGERS: darwin
- name: darwin
  tags:
  - curate
  entrypoint: darwin.flows.curate:curate
  schedules:
  - cron: '{{ schedules.curate.cron }}'
    timezone: '{{ schedules.curate.timezone }}'
    active: '{{ schedules.curate.active }}'
  work_pool:
    name: darwin
    job_variables:
      env:
        PREFECT_LOGGING_EXTRA_LOGGERS: darwin
- name: darwin
  tags:
  - optimize
  entrypoint: darwin.flows.optimize:optimize
  schedules:
  - cron: '{{ schedules.optimize.cron }}'
    timezone: '{{ schedules.optimize.timezone }}'
    active: '{{ schedules.optimize.active }}'
  work_pool:
    name: darwin
    job_variables:
      env:
        PREFECT_LOGGING_EXTRA_LOGGERS: darwin
