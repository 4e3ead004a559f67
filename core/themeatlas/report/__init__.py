"""The situation report, and exports of tables, shapes and figures."""
