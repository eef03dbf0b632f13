"""Running a site: the queue of tasks, the plans under way, and the dispatcher that releases their actions."""
